//! What the user says about the server.

use std::any::{self, Any};
use std::error::Error;
use std::path::{Path, PathBuf};
use std::pin::Pin;
use std::process::Command;
use std::sync::Arc;
use std::{fmt, io};

use tokio::io::DuplexStream;

use crate::scratch::{CommandSpec, Start};
use crate::seal::Reach;
#[cfg(feature = "http")]
use crate::secrets;

/// How to reach the server under test.
///
/// The server is started when the first test needs it, and again after it crashes or hangs.
pub struct Server(pub(crate) ServerKind);

pub(crate) enum ServerKind {
    Stdio(Box<Command>, CommandSpec),
    StdioWith(Box<dyn Fn(&Path) -> Command + Send + Sync>),
    InProcess(Factory),
    #[cfg(feature = "http")]
    Http(Endpoint),
    /// The tests are only listed, and the user's expression for the server is not evaluated.
    Unknown,
}

/// Its future gives what there is to say about how the server ended.
pub(crate) type Factory = Arc<
    dyn Fn(DuplexStream, PathBuf) -> Pin<Box<dyn Future<Output = Option<String>>>> + Send + Sync,
>;

#[cfg(feature = "http")]
#[derive(Default)]
pub(crate) struct Endpoint {
    pub(crate) url: String,
    pub(crate) headers: Vec<(String, String)>,
    pub(crate) allows_remote: bool,
    pub(crate) token: Arc<std::sync::Mutex<Option<AccessToken>>>,
}

/// What OAuth has granted.
#[cfg(feature = "http")]
pub(crate) struct AccessToken {
    pub(crate) value: String,
    pub(crate) renew_at: Option<std::time::Instant>,
    pub(crate) was_accepted: bool,
    /// The `WWW-Authenticate` that it was got for.
    pub(crate) challenge: String,
    /// The authorization server that it is from.
    pub(crate) issuer: String,
}

impl Server {
    /// Runs `command`, and talks to it over its standard input and output.
    ///
    /// It starts sealed in a scratch folder. Its standard error is watched for panics and shown with failures.
    /// The process, and those that it starts, end with the test run. `${scratch}` in its arguments or environment stands for the
    /// scratch folder.
    ///
    /// ```
    /// let mut command = std::process::Command::new("my-server");
    /// command.env("DATABASE_URL", "sqlite::memory:");
    /// let server = mcp_verdict::Server::stdio(command);
    /// ```
    pub fn stdio(command: Command) -> Self {
        let spec = CommandSpec::of(&command);
        Self(ServerKind::Stdio(Box::new(command), spec))
    }

    /// Like [`stdio`](Self::stdio), for a server that needs more preparation than the settings can give.
    ///
    /// `prepare` is called before each start, with the scratch folder that the server will start in. That
    /// is a temporary one, unless `[scratch]` in `verdict.toml` names another.
    ///
    /// ```
    /// let server = mcp_verdict::Server::stdio_with(|scratch| {
    ///     let config = scratch.join("config.toml");
    ///     std::fs::write(&config, "read_only = false").unwrap();
    ///     let mut command = std::process::Command::new("my-server");
    ///     command.arg("--config").arg(config);
    ///     command
    /// });
    /// ```
    pub fn stdio_with(prepare: impl Fn(&Path) -> Command + Send + Sync + 'static) -> Self {
        Self(ServerKind::StdioWith(Box::new(prepare)))
    }

    /// Runs the server inside the test process, on a multi-threaded tokio runtime of its own.
    ///
    /// `factory` is called once per connection, and serves newline-delimited JSON-RPC on the stream
    /// until it closes. Any MCP library and any version of rmcp will do.
    ///
    /// It cannot be sealed. Its tools that write are called only with `run-destructive = true` in `verdict.toml`.
    ///
    /// An error that it returns is shown if it is a `Box<dyn Error>`, an `io::Error` or a `String` in a
    /// `Result<(), _>`. Unwrap any other, since a panic is shown too.
    ///
    /// ```
    /// # async fn serve<T>(_: T) {}
    /// let server = mcp_verdict::Server::in_process(|stream| async move {
    ///     // With rmcp: MyServer::new().serve(tokio::io::split(stream)).await.unwrap().waiting().await
    ///     serve(tokio::io::split(stream)).await
    /// });
    /// ```
    pub fn in_process<F, Serving>(factory: F) -> Self
    where
        F: Fn(DuplexStream) -> Serving + Send + Sync + 'static,
        Serving: Future + 'static,
    {
        Self::in_process_with(move |stream, _| factory(stream))
    }

    /// Like [`in_process`](Self::in_process). `factory` also gets the connection's scratch folder, to keep its data in.
    ///
    /// ```
    /// # async fn serve<T>(_: T, _: std::path::PathBuf) {}
    /// let server = mcp_verdict::Server::in_process_with(|stream, scratch| async move {
    ///     serve(tokio::io::split(stream), scratch.join("notes.db")).await
    /// });
    /// ```
    pub fn in_process_with<F, Serving>(factory: F) -> Self
    where
        F: Fn(DuplexStream, PathBuf) -> Serving + Send + Sync + 'static,
        Serving: Future + 'static,
    {
        Self(ServerKind::InProcess(Arc::new(move |stream, scratch| {
            let serving = factory(stream, scratch);
            Box::pin(async move { describe_end(&serving.await) })
        })))
    }

    /// Talks to a running server over Streamable HTTP. Needs the `http` feature.
    ///
    /// A URL that is not loopback is refused unless you call [`allow_remote`](Self::allow_remote).
    /// With `MCP_VERDICT_CLIENT_ID` and `MCP_VERDICT_CLIENT_SECRET` in the environment, a 401 is answered with
    /// a token from OAuth's client-credentials grant.
    ///
    /// ```
    /// let server = mcp_verdict::Server::http("http://127.0.0.1:8000/mcp")
    ///     .header("Authorization", "Bearer test-token");
    /// ```
    #[cfg(feature = "http")]
    pub fn http(url: impl Into<String>) -> Self {
        let url = url.into();
        secrets::note_url(&url);
        Self(ServerKind::Http(Endpoint { url, ..Default::default() }))
    }

    /// Sends a header with every request. A credential in it is never printed.
    ///
    /// # Panics
    ///
    /// If the server was not made by [`http`](Self::http).
    #[cfg(feature = "http")]
    #[must_use]
    #[track_caller]
    pub fn header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        let (name, value) = (name.into(), value.into());
        secrets::note_header(&name, &value);
        self.endpoint().headers.push((name, value));
        self
    }

    /// Allows a URL that is not loopback. The cases really call the tools on that host.
    ///
    /// # Panics
    ///
    /// If the server was not made by [`http`](Self::http).
    #[cfg(feature = "http")]
    #[must_use]
    #[track_caller]
    pub fn allow_remote(mut self) -> Self {
        self.endpoint().allows_remote = true;
        self
    }

    /// Stands in where tests are listed or failed, and no server is ever reached.
    pub(crate) fn absent() -> Self {
        Self(ServerKind::Unknown)
    }

    #[cfg(feature = "http")]
    #[track_caller]
    fn endpoint(&mut self) -> &mut Endpoint {
        match &mut self.0 {
            ServerKind::Http(endpoint) => endpoint,
            _ => panic!("`header` and `allow_remote` apply only to `Server::http`"),
        }
    }
}

/// `in_process` takes a future with any output, so only known types can be looked into.
fn describe_end<T: Any>(output: &T) -> Option<String> {
    fn error<E: fmt::Display + 'static>(output: &dyn Any) -> Option<Option<String>> {
        Some(output.downcast_ref::<Result<(), E>>()?.as_ref().err().map(E::to_string))
    }
    let known = [
        error::<Box<dyn Error>>,
        error::<Box<dyn Error + Send + Sync>>,
        error::<io::Error>,
        error::<String>,
        error::<&str>,
    ];
    let name = any::type_name::<T>();
    let unknown = || {
        name.contains("Result<")
            .then(|| format!("the server returned a `{name}`; unwrap it to see any error"))
    };
    known.iter().find_map(|read| read(output)).unwrap_or_else(unknown)
}

impl ServerKind {
    /// An unknown server is taken to be the usual kind.
    pub(crate) fn reach(&self) -> Reach {
        match self {
            Self::Stdio(..) | Self::StdioWith(_) | Self::Unknown => Reach::Command,
            Self::InProcess(_) => Reach::InProcess,
            #[cfg(feature = "http")]
            Self::Http(_) => Reach::Url,
        }
    }

    pub(crate) fn can_start(&self, start: Start) -> bool {
        match self {
            Self::Stdio(_, spec) => spec.can_start(start),
            _ => start == Start::InScratch,
        }
    }
}

/// Shows the kind of server only, since a command's environment and a URL can hold credentials.
impl fmt::Debug for Server {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self.0 {
            ServerKind::Stdio(..) => "Server::stdio(..)",
            ServerKind::StdioWith(_) => "Server::stdio_with(..)",
            ServerKind::InProcess(_) => "Server::in_process(..)",
            #[cfg(feature = "http")]
            ServerKind::Http(_) => "Server::http(..)",
            ServerKind::Unknown => "Server",
        })
    }
}
