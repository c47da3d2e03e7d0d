//! The commands.

mod backup;
mod client;
mod failure;
mod keys;
mod mcp;
mod open;
mod predictor;
mod rank;
mod serve;
mod show;
mod study;
mod train;
mod upload;

use std::io::IsTerminal;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use clap::{Args, Parser, Subcommand};
use tracing_subscriber::EnvFilter;

use crate::service::bundle;
use crate::store::cluster::keeper;

/// Rank headlines before you test them, and check any predictor against real A/B tests.
#[derive(Parser)]
#[command(name = "copycast", version, after_help = EXIT_CODES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    common: Common,
}

const EXIT_CODES: &str = "Exit codes: 0 done, 1 failed, 2 bad input, 3 paused, 130 interrupted.";

#[derive(Args)]
#[command(next_help_heading = "Options of every command")]
struct Common {
    /// Where the private database lives [default: the user's data folder]
    #[arg(long, global = true, env = "COPYCAST_DATA_DIR", value_name = "DIR")]
    data_dir: Option<PathBuf>,
    /// The configuration [default: copycast.toml in the data directory, if it is there]
    #[arg(long, global = true, env = "COPYCAST_CONFIG", value_name = "FILE")]
    config: Option<PathBuf>,
    /// A folder with the encoder's files, in place of the download
    #[arg(long, global = true, env = "COPYCAST_ENCODER_DIR", value_name = "DIR")]
    encoder_dir: Option<PathBuf>,
    /// Print JSON, for programs
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Run the API, the web page and workers
    Serve(serve::Serve),
    /// Run workers only
    Worker,
    /// Rank texts, best first
    Rank(Box<rank::Rank>),
    /// Check predictors against a file of real A/B tests, and save a report
    Study(Box<study::Study>),
    /// Train a ranker on files of real A/B tests
    Train(Box<train::Train>),
    /// Recompute every number in a job's bundle
    Verify { bundle: PathBuf },
    /// Save the whole database to a new file; the service can go on running
    Backup { file: PathBuf },
    /// Load a backup into a new data directory, or an empty database
    Restore { file: PathBuf },
    /// Serve an assistant over MCP, on standard input and output
    Mcp,
    /// Manage API keys
    #[command(subcommand)]
    Keys(keys::Keys),
    #[command(name = keeper::COMMAND, hide = true)]
    KeepPostgres { bin_dir: PathBuf },
}

pub fn main() -> ExitCode {
    let Cli { command, common } = Cli::parse();
    start_logging(matches!(command, Command::Serve(_) | Command::Worker));
    let Err(error) = run(command, &common) else { return ExitCode::SUCCESS };
    eprintln!("{}", failure::message(&error));
    ExitCode::from(failure::exit_code(&error))
}

fn run(command: Command, common: &Common) -> anyhow::Result<()> {
    // The keeper's children die with the thread that made them, so it needs the main one.
    if let Command::KeepPostgres { bin_dir } = &command {
        return keeper::run(&common.data_dir(), bin_dir);
    }
    let runtime = tokio::runtime::Runtime::new()?;
    let result = runtime.block_on(async {
        match command {
            Command::Serve(serve) => serve.run(common).await,
            Command::Worker => serve::work(common).await,
            Command::Rank(rank) => rank.run(common).await,
            Command::Study(study) => study.run(common).await,
            Command::Train(train) => train.run(common).await,
            Command::Backup { file } => backup::backup(&file, common).await,
            Command::Restore { file } => backup::restore(&file, common).await,
            Command::Mcp => mcp::run(common).await,
            Command::Keys(keys) => keys.run(common).await,
            Command::Verify { bundle } => verify(&bundle, common),
            Command::KeepPostgres { .. } => Ok(()),
        }
    });
    // Work that nobody waits for any more must not hold up the exit.
    runtime.shutdown_background();
    result
}

fn verify(path: &std::path::Path, common: &Common) -> anyhow::Result<()> {
    let verified = bundle::verify(open::file(path)?).context("the bundle does not verify")?;
    let bundle::Verified { job_id, packages, observations, numbers } = &verified;
    common.print(&verified, || {
        format!(
            "Verified job {job_id}: {numbers} numbers follow from {observations} observations of \
             {packages} packages."
        )
    })
}

impl Common {
    /// Says something on the way to the result, unless a program is reading.
    fn tell(&self, text: &str) {
        if !self.json {
            _ = self.print(&(), || format!("{text}\n"));
        }
    }

    fn print(
        &self,
        json: &impl serde::Serialize,
        for_people: impl FnOnce() -> String,
    ) -> anyhow::Result<()> {
        use std::io::Write;
        let text = if self.json { serde_json::to_string_pretty(json)? } else { for_people() };
        match writeln!(std::io::stdout(), "{text}") {
            // A reader such as `head` has seen enough.
            Err(error) if error.kind() == std::io::ErrorKind::BrokenPipe => Ok(()),
            written => Ok(written?),
        }
    }
}

/// A service logs JSON lines, unless a person is watching.
fn start_logging(is_service: bool) {
    let default =
        if is_service { "warn,copycast=info" } else { "error,copycast::store::cluster=info" };
    let filter = EnvFilter::try_from_default_env().unwrap_or_else(|_| EnvFilter::new(default));
    let logs = tracing_subscriber::fmt()
        .with_env_filter(filter)
        .with_writer(std::io::stderr)
        // A log on a full disk cannot be written, and reporting that would panic.
        .log_internal_errors(false)
        .with_target(false);
    if std::io::stderr().is_terminal() {
        logs.init();
    } else {
        logs.json().flatten_event(true).with_span_list(false).init();
    }
}
