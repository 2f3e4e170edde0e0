//! Counts work, so that planning ends on any schema, and remembers whether a search was thorough.

use std::cell::Cell;

use crate::limits;

/// Why a search found no value.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum NoValue {
    /// Every possibility was ruled out: there is no such value.
    Impossible,
    NotFound,
    /// Validators disagree on the values that were tried.
    Disputed,
    OffFormat,
    TooLarge,
    TooMuchWork,
}

impl NoValue {
    pub fn reason(self) -> &'static str {
        match self {
            Self::Impossible => "the other rules leave no such value",
            Self::NotFound => "no value was found that fits the other rules too",
            Self::Disputed => {
                "validators disagree on the values that would do, or cannot check them"
            }
            Self::OffFormat => "no such value honours the `format`, which many servers enforce",
            Self::TooLarge => "the value would be past the size limit",
            Self::TooMuchWork => "the schema is past the limit on planning work",
        }
    }
}

pub struct Budget {
    for_tool: Cell<u64>,
    for_value: Cell<u64>,
    why: Cell<NoValue>,
}

impl Default for Budget {
    fn default() -> Self {
        Self {
            for_tool: Cell::new(limits::TOOL_STEPS),
            for_value: Cell::new(limits::VALUE_STEPS),
            why: Cell::new(NoValue::Impossible),
        }
    }
}

impl Budget {
    /// For one check rather than for a search.
    pub fn of(steps: u64) -> Self {
        Self { for_tool: Cell::new(steps), for_value: Cell::new(steps), ..Self::default() }
    }

    pub fn is_spent(&self) -> bool {
        self.for_value.get() == 0
    }

    /// Runs a search with a fresh allowance, and says why if it finds nothing.
    pub fn attempt<T>(&self, search: impl FnOnce() -> Option<T>) -> Result<T, NoValue> {
        self.for_value.set(limits::VALUE_STEPS);
        self.why.set(NoValue::Impossible);
        search().ok_or_else(|| self.why.get())
    }

    /// Whether the steps could be paid for.
    pub fn spend(&self, steps: u64) -> bool {
        let (for_tool, for_value) = (self.for_tool.get(), self.for_value.get());
        self.for_tool.set(for_tool.saturating_sub(steps.min(for_value)));
        self.for_value.set(for_value.saturating_sub(steps));
        let paid = steps <= for_tool && steps <= for_value;
        if !paid {
            self.note(NoValue::TooMuchWork);
        }
        paid
    }

    pub fn earn(&self, bytes: usize) {
        self.for_tool.set(self.for_tool.get() + bytes as u64 * limits::STEPS_PER_BYTE);
    }

    /// Whether there are steps to spare for work that could be done without.
    pub fn is_ample(&self) -> bool {
        self.for_tool.get() > limits::TOOL_STEPS / 2
    }

    pub fn top_up(&self) {
        self.for_tool.set(self.for_tool.get().max(limits::ARGUMENT_STEPS));
    }

    /// Records that a possibility was passed over without being ruled out.
    pub fn note(&self, why: NoValue) {
        self.why.set(self.why.get().max(why));
    }

    /// Notes a `None` as a possibility that was passed over.
    pub fn or_give_up<T>(&self, found: Option<T>) -> Option<T> {
        if found.is_none() {
            self.note(NoValue::NotFound);
        }
        found
    }
}
