//! What `learn` says while it runs, and afterwards.

use std::fmt::Write;

use mcp_verdict_core::text::{count, printable};

use super::groups::some_of;
use super::{Meter, Words, tell};
use crate::learn::{Answer, Course, LearnError, Left, Lesson, Stop};

const MOST_NAMES: usize = 5;

impl Words {
    /// Learns, with an announcement and a progress bar, and gives the closing text.
    pub fn learn(&self, course: &Course) -> Result<String, LearnError> {
        tell(Self::announcement(course.tools_to_call()));
        let mut meter = Meter::default();
        let lesson = course.learn(&mut |now| {
            meter.show(
                now.learned,
                now.tools,
                format_args!("{}/{} tools learned, {} calls", now.learned, now.tools, now.calls),
            );
        })?;
        Ok(self.lesson(&lesson))
    }

    /// Why nothing was written.
    pub fn learn_error(&self, error: &LearnError) -> String {
        match error {
            LearnError::Stop(Stop::Interrupted) => {
                "interrupted; verdict.learned.toml is as it was".to_owned()
            }
            LearnError::Stop(Stop::NoServer(failed)) => self.no_reply_with_stderr(failed),
            LearnError::Settings(error) => error.to_string(),
            LearnError::NotWritten(error) => error.to_string(),
        }
    }

    fn lesson(&self, lesson: &Lesson) -> String {
        let mut out = String::new();
        if !lesson.left.is_empty() {
            out += "no working call was found for these. Correct the values, and put the lines into verdict.toml:\n";
        }
        for left in &lesson.left {
            let _ = write!(
                out,
                "\n# {}\n{}",
                self.last_answer(left),
                self.secrets.hide(&left.recipe.to_toml(&left.tool))
            );
        }
        if !lesson.left.is_empty() {
            out += "\nthen learn again, since other tools may build on them.\n";
            if !lesson.has_scratch {
                out += "with a [scratch] table in verdict.toml, files and folders can be made for the tools too.\n";
            }
        }
        if !lesson.held_back.is_empty() {
            let _ = writeln!(
                out,
                "held back as destructive: {}\n  if all data is scratch, set `run-destructive = true` in verdict.toml and learn again",
                some_of(&lesson.held_back, MOST_NAMES)
            );
        }
        let _ = writeln!(
            out,
            "learned {} of {} in {}; {} {}",
            lesson.tools - lesson.left.len(),
            count(lesson.tools, "tool"),
            count(lesson.calls, "call"),
            printable(&lesson.path.to_string_lossy()),
            if lesson.has_changed { "is written" } else { "is unchanged" },
        );
        out
    }

    fn last_answer(&self, left: &Left) -> String {
        match &left.answer {
            Some(Answer::Tool(answer)) if left.is_idle => {
                format!("succeeds, but seems to do nothing: {}", self.answer(answer))
            }
            Some(Answer::Tool(answer)) => {
                format!("last error: {}", self.answer(answer).replace('\n', " "))
            }
            Some(Answer::Step(error)) => format!("last error: {}", self.step_error(error)),
            Some(Answer::Trouble(sign)) => format!("last error: {}", self.quote(sign)),
            None => "not tried: the calls ran out".to_owned(),
        }
    }
}
