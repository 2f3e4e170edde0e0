//! What tools do: calls that store unique words, the reads that show them, and recordings of replies.
//!
//! `learn` uses this to find the reads and to record, and the checks use it to repeat both.

mod answers;
mod call;
mod discovery;
mod markers;
mod planned;
mod readers;
mod recording;
mod script;
mod series;

pub(crate) use self::answers::is_error;
pub(crate) use self::call::{Answered, Trouble, call, call_in, steps_for};
pub(crate) use self::discovery::find_markers;
pub(crate) use self::markers::{Place, places, text_places};
pub(crate) use self::planned::{NeverMade, smallest_call, variants, with_unknown_id};
pub(crate) use self::readers::{Readers, is_direct, reads};
pub(crate) use self::recording::{is_recorded, play, record_all};
pub(crate) use self::series::{Timing, write_many};
