//! What the search reports while it runs. `report/learn.rs` puts it into words.

use super::attempt::Attempt;
use super::candidate::Origin;
use super::json::{self, Arguments};

/// Something that has just happened in the search.
#[allow(missing_docs)]
pub enum Event<'e> {
    /// A call has been tried.
    Tried(Try<'e>),
    /// The tool has a new recipe.
    Learned { tool: &'e str },
    /// The step has become a part of `connect`.
    Connects { step: &'e str },
    /// The search has ended, and markers are put into the tools' texts.
    ReadingBack,
    /// The replies are being recorded.
    Recording,
    /// How far a step after the search has come. `what` follows the two counts.
    Step { what: &'static str, done: usize, total: usize },
    /// The counts after a try.
    Progress { learned: usize, tools: usize, calls: usize },
}

/// One call with its steps, why it was made, and what came back.
pub struct Try<'e> {
    pub(crate) tool: &'e str,
    /// The arguments as a recipe would have them, with references.
    pub(crate) arguments: &'e Arguments,
    /// All the steps that the call needs or refers to, in order.
    pub(crate) steps: Vec<&'e str>,
    pub(crate) reason: &'e Reason,
    /// The origin of each value that the reason is about, by the JSON pointer to its slot.
    pub(crate) origins: Vec<(&'e str, &'e Origin)>,
    pub(crate) attempt: &'e Attempt,
}

/// Why a call is tried.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Reason {
    /// The smallest call gets the best value in each slot.
    FirstTry,
    /// The same again, since other tools' steps have brought better values.
    NewBestValues,
    /// An earlier try gets another value in one slot. `is_blamed` says that its error pointed at that slot.
    OtherValue { pointer: String, is_blamed: bool },
    /// An earlier try gets this optional argument.
    AddArgument(String),
    /// An earlier try gets another enum member or branch for this argument.
    OtherVariant(String),
    /// An earlier try gets this step as a prerequisite.
    AddStep(String),
    /// A working call gets values that score much higher, in the slots at these pointers.
    BetterValues(Vec<String>),

    /// A call that has led to a request gets the planner's values back.
    PlainValues,
    /// A reading call is made on a server that has started beside sample files.
    WithStartFiles,
    /// A call that has worked is made from a fresh start.
    Confirm,
    /// A call is made a second time on the same connection.
    Repeat,
    /// A working call is made without this argument.
    WithoutArgument(String),
    /// A working call is made without this prerequisite.
    WithoutStep(String),
    /// An old recipe is tried with a value for this argument that the server's error did not list.
    Unlisted(String),
    /// A working call is made with this prerequisite in `connect`.
    MoveToConnect(String),

    /// A call is made again after a restart, since its error may come of earlier calls.
    AfterRestart,
    /// The `connect` from the last `learn` is checked.
    OldConnect,
    /// A recipe from the last `learn` is checked.
    OldRecipe,
    /// A working call is checked, since this step of it has changed.
    StepChanged(String),
    /// A working call is checked, since `connect` has changed.
    ConnectChanged,

    /// A working call gets another value in this slot, with which a reader shows its effect.
    VisibleEffect(String),
    /// A working call gets a file of a kind that it does not expect.
    OtherKindOfFile,
    /// A working call gets all its optional arguments at once.
    AllOptionals,
    /// A working call gets this optional argument, to find a value for it.
    Optional(String),
}

impl Reason {
    /// Whether any success will do for such a try.
    pub(super) fn is_for_optionals(&self) -> bool {
        matches!(self, Self::OtherKindOfFile | Self::AllOptionals | Self::Optional(_))
    }

    /// Whether a try for this reason brings a new value to the slot.
    pub(super) fn is_about(&self, slot: &str) -> bool {
        match self {
            Self::FirstTry | Self::NewBestValues => true,
            Self::OtherValue { pointer, .. } | Self::VisibleEffect(pointer) => pointer == slot,
            Self::BetterValues(pointers) => pointers.iter().any(|pointer| pointer == slot),
            Self::AddArgument(name) | Self::OtherVariant(name) | Self::Optional(name) => {
                json::is_in_argument(slot, name)
            }
            _ => false,
        }
    }
}
