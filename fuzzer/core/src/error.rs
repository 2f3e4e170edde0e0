use std::fmt;

/// A tool list or a settings file that cannot be used. The message names the cause and the place.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Error(String);

impl Error {
    #[doc(hidden)]
    pub fn new(message: impl AsRef<str>) -> Self {
        Self(crate::text::printable_lines(message.as_ref()))
    }

    #[doc(hidden)]
    pub fn in_file(self, file: &str) -> Self {
        Self::new(format!("{file}: {self}"))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for Error {}
