//! How a command that fails says so: in the command line's own names, and with an exit code.

use clap::CommandFactory;

use super::{Cli, show};
use crate::api::{Problem, ProblemCode};
use crate::config::ConfigError;
use crate::import::{ImportError, Question, Spelling};
use crate::invalid::Invalid;
use crate::service;
use crate::store::backup::BackupError;

/// An ending that is no failure of the program.
#[derive(Debug, thiserror::Error)]
pub enum Stopped {
    #[error("{0}")]
    Paused(String),
    #[error("interrupted; the same command takes the job up again")]
    Interrupted,
}

pub fn message(error: &anyhow::Error) -> String {
    let mut message = "copycast".to_owned();
    for cause in error.chain().map(worded) {
        // Our own errors already quote their causes.
        if !message.contains(&cause) {
            message += &format!(": {cause}");
        }
    }
    message.lines().map(show::plain).collect::<Vec<_>>().join("\n")
}

fn worded(cause: &(dyn std::error::Error + 'static)) -> String {
    if let Some(invalid) = cause.downcast_ref::<Invalid>() {
        return format!("{}: {}", label(&invalid.field), invalid.message);
    }
    match (cause.downcast_ref(), cause.downcast_ref()) {
        (Some(ImportError::Questions(questions)), _) => {
            Question::sentences(questions, Spelling::Flag)
        }
        (_, Some(Problem { code: ProblemCode::FileQuestions, questions, .. })) => {
            Question::sentences(questions, Spelling::Flag)
        }
        (_, Some(Problem { field: Some(field), message, .. })) => {
            format!("{}: {message}", label(field))
        }
        (_, Some(Problem { code: ProblemCode::Unauthorized, .. })) => {
            "the server needs a valid API key; put one in COPYCAST_API_KEY".to_owned()
        }
        _ => cause.to_string(),
    }
}

/// What the user typed for a request's field: `variants[2]` is the third text.
fn label(field: &str) -> String {
    let (head, inner) = field.split_once('.').unzip();
    let head = head.unwrap_or(field);
    let (name, index) = head.trim_end_matches(']').split_once('[').unzip();
    let number = index.and_then(|index| index.parse::<usize>().ok()).map(|index| index + 1);
    let inner = inner.map(|inner| format!(", {inner}")).unwrap_or_default();
    match (name.unwrap_or(head), number) {
        ("variants" | "texts", Some(number)) => format!("text {number}"),
        ("variants" | "texts", None) if head == field => "the texts".to_owned(),
        ("predictors", Some(number)) => format!("--predictor number {number}{inner}"),
        ("predictor" | "predictors", None) => format!("--predictor{inner}"),
        // A job's field. `--history` is about how a file is read.
        _ if field == "history" => "--sends".to_owned(),
        _ if field == "dataset_id" => "FILE".to_owned(),
        _ => flag(field).unwrap_or_else(|| field.to_owned()),
    }
}

/// An option has the name of the field that it sets.
fn flag(field: &str) -> Option<String> {
    let cli = Cli::command();
    let mut options = cli.get_subcommands().flat_map(clap::Command::get_arguments);
    Some(format!("--{}", options.find(|option| option.get_id() == field)?.get_long()?))
}

pub fn exit_code(error: &anyhow::Error) -> u8 {
    let bad_input = error.is::<Invalid>()
        || error.is::<ImportError>()
        || error.is::<ConfigError>()
        || matches!(error.downcast_ref(), Some(BackupError::NotADump(_)))
        || error.downcast_ref::<Problem>().is_some_and(|problem| problem.code.is_bad_input())
        || matches!(
            error.downcast_ref(),
            Some(service::Error::Invalid(_) | service::Error::NotFound(_))
        );
    match error.downcast_ref() {
        Some(Stopped::Paused(_)) => 3,
        Some(Stopped::Interrupted) => 130,
        None if bad_input => 2,
        None => 1,
    }
}

#[cfg(test)]
mod tests {
    use super::label;

    #[test]
    fn fields_are_named_as_they_were_typed() {
        for (field, expected) in [
            ("max_cost_usd", "--max-cost-usd"),
            ("history", "--sends"),
            ("variants[2]", "text 3"),
            ("variants", "the texts"),
            ("predictors[0].model", "--predictor number 1, model"),
            ("predictor.ranker", "--predictor, ranker"),
            ("max_calls.csv", "max_calls.csv"),
            ("texts.csv", "texts.csv"),
        ] {
            assert_eq!(label(field), expected);
        }
    }
}
