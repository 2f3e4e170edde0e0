//! The `verdict.toml` of a first `learn`: the strictest under which the server starts.

use std::sync::Arc;

use mcp_verdict_core::files;
use mcp_verdict_fuzzer::Settings;

use super::{LearnError, Project};
use crate::interrupt::is_interrupted;
use crate::learn::Stop;
use crate::session::SessionError;
use crate::snapshot::{check_writable, new_settings, write_atomically};

/// What a `[scratch]` table has.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Form {
    pub(crate) confine: bool,
    pub(crate) home: bool,
    pub(crate) chdir: bool,
}

/// The strictest first. `confine` guards the most, since it holds wherever the server writes.
const FORMS: [Form; 7] = [
    Form { confine: true, home: true, chdir: true },
    Form { confine: true, home: true, chdir: false },
    Form { confine: true, home: false, chdir: true },
    Form { confine: true, home: false, chdir: false },
    Form { confine: false, home: true, chdir: true },
    Form { confine: false, home: true, chdir: false },
    Form { confine: false, home: false, chdir: true },
];
/// After this many forms have failed, it is worth a start to see whether the server starts at all.
const FORMS_BEFORE_PLAIN_START: usize = 2;

/// What has been written.
pub struct FirstSettings {
    /// `None` if the file has no `[scratch]`.
    pub(crate) form: Option<Form>,
    /// Why the server did not start in the strictest form that was tried.
    pub(crate) failure: Option<SessionError>,
    pub(crate) is_process: bool,
}

impl Project {
    /// The text of a new `verdict.toml` under which the server starts. It calls no tool.
    #[cfg(feature = "cli")]
    pub fn find_first_settings(&mut self) -> Result<(String, FirstSettings), LearnError> {
        let found = self.strictest_form().map_err(LearnError::Stop)?;
        Ok((text_of(found.form), found))
    }

    /// Does nothing where there are settings or a learned file, since an upgrade is to change no set-up.
    pub(super) fn write_first_settings(&mut self) -> Result<Option<FirstSettings>, LearnError> {
        let path = files::settings_path(&self.tools_path);
        if path.exists() || files::learned_path(&self.tools_path).exists() {
            return Ok(None);
        }
        check_writable(&path).map_err(LearnError::NotWritten)?;
        let found = self.strictest_form().map_err(LearnError::Stop)?;
        write_atomically(&path, text_of(found.form)).map_err(LearnError::NotWritten)?;
        Ok(Some(found))
    }

    /// Leaves the project under the settings that it finds.
    fn strictest_form(&mut self) -> Result<FirstSettings, Stop> {
        let (is_process, must_stay) = (self.pool.is_process(), self.pool.runs_local_package());
        let forms = FORMS.into_iter().filter(|form| is_process && !(form.chdir && must_stay));
        let no_server = |failed: SessionError| Stop::NoServer(failed.into());
        let mut failure = None;
        for (nth, form) in forms.enumerate() {
            if is_interrupted() {
                return Err(Stop::Interrupted);
            } else if nth == FORMS_BEFORE_PLAIN_START {
                self.start_under(None).map_err(no_server)?;
            }
            match self.start_under(Some(form)) {
                Ok(()) => return Ok(FirstSettings { form: Some(form), failure, is_process }),
                Err(failed) => failure = failure.or(Some(failed)),
            }
        }
        self.start_under(None).map_err(no_server)?;
        Ok(FirstSettings { form: None, failure, is_process })
    }

    fn start_under(&mut self, form: Option<Form>) -> Result<(), SessionError> {
        self.settings = Settings::parse(text_of(form)).expect("the template is valid");
        self.pool = Arc::new(self.pool.with_settings(&self.settings.run));
        self.anomalies.clear();
        self.capture().map(drop)
    }
}

/// For a server that cannot be tried yet.
#[cfg(feature = "cli")]
pub fn untried_settings(is_process: bool) -> String {
    text_of(is_process.then_some(FORMS[0]))
}

fn text_of(form: Option<Form>) -> String {
    let mut enabled = vec!["tolerate =", "capabilities ="];
    if let Some(Form { confine, home, chdir }) = form {
        let lines =
            [(true, "[scratch]"), (confine, "confine ="), (home, "home ="), (!chdir, "chdir =")];
        enabled.extend(lines.into_iter().filter(|(is_on, _)| *is_on).map(|(_, line)| line));
    }
    new_settings(&enabled)
}
