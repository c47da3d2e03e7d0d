//! Runs every code block of the README and of `docs/`, straight from the Markdown.
//!
//! Each page gets a service and a folder of its own, and its shell blocks run in order as one script.
//! A block that cannot be run must follow a line `<!-- not run: the reason -->`.

use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use futures_util::{StreamExt, stream};
use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};
use serde_json::Value;

use crate::support::app::{BINARY, DataDir, SERVE, output, without_own_settings};
use crate::support::{App, items, text};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// The site that the Python example talks to. It fails unless it is told to publish the better text.
const CMS: &str = "
import random
random.seed(1)
class cms:
    published = None
    def serve(shares):
        shown = {text: round(1000 * share) for text, share in shares.items()}
        rate = lambda text: 0.06 if 'Night' in text else 0.03
        return [(t, n, sum(random.random() < rate(t) for _ in range(n))) for t, n in shown.items()]
    def publish(text):
        cms.published = text
";
const CMS_CHECK: &str = "assert 'Night' in cms.published, cms.published";

#[derive(Debug, PartialEq)]
enum Example {
    /// A command that starts the service, and so does not end.
    Serve(String),
    Shell(String),
    Python(String),
    Configuration(String),
    /// An assistant's settings, which start `copycast mcp`.
    McpSettings(String),
}

/// The error is a block that can neither be run nor is marked.
fn examples(markdown: &str) -> Result<Vec<Example>, String> {
    let (mut examples, mut events, mut is_marked) = (Vec::new(), Parser::new(markdown), false);
    while let Some(event) = events.next() {
        let language = match event {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))) => language,
            Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)) => "".into(),
            Event::End(TagEnd::HtmlBlock) => continue,
            other => {
                is_marked =
                    matches!(other, Event::Html(line) if line.starts_with("<!-- not run: "));
                continue;
            }
        };
        let lines = events.by_ref().map_while(|event| match event {
            Event::Text(line) => Some(line.into_string()),
            _ => None,
        });
        let code: String = lines.collect();
        if std::mem::take(&mut is_marked) {
            continue;
        }
        let is_serve = code.lines().count() == 1 && code.split_whitespace().any(|w| w == "serve");
        examples.push(match &*language {
            "sh" if is_serve => Example::Serve(code),
            "sh" => Example::Shell(code),
            "python" => Example::Python(code),
            "toml" => Example::Configuration(code),
            "json" if code.contains("\"mcpServers\"") => Example::McpSettings(code),
            _ => return Err(code),
        });
    }
    Ok(examples)
}

/// A folder that stands in for a clone, in which `copycast` and `cargo run` are the tested binary.
fn prepare(dir: &Path) {
    std::fs::create_dir_all(dir.join("bin")).unwrap();
    std::fs::create_dir_all(dir.join("clone")).unwrap();
    symlink(format!("{ROOT}/examples"), dir.join("clone/examples")).unwrap();
    symlink(BINARY, dir.join("bin/copycast")).unwrap();
    let cargo =
        "#!/bin/sh\n[ \"$1 $2 $3\" = 'run --release --' ] && shift 3 && exec copycast \"$@\"\n";
    std::fs::write(dir.join("bin/cargo"), cargo).unwrap();
    std::fs::set_permissions(dir.join("bin/cargo"), PermissionsExt::from_mode(0o755)).unwrap();
    std::fs::write(dir.join(".curlrc"), "fail-with-body\n").unwrap();
}

fn command(dir: &Path, program: &str, arguments: &[&str]) -> Command {
    let mut command = without_own_settings(program);
    let path = format!("{}/bin:{}", dir.display(), std::env::var("PATH").unwrap());
    command.env("PATH", path).env("CURL_HOME", dir).env("no_proxy", "*");
    command.env("COPYCAST_DATA_DIR", dir).env("COPYCAST_LISTEN", "127.0.0.1:0");
    command.args(arguments).current_dir(dir.join("clone")).stdin(Stdio::null());
    command
}

/// Returns what it printed.
async fn succeed(page: &Path, command: Command) -> String {
    let output = output(command).await;
    let [printed, trace] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    let end = &printed[printed.floor_char_boundary(printed.len().saturating_sub(1_000))..];
    assert!(output.status.success(), "{} fails:\n{trace}\n{end}", page.display());
    printed
}

/// Returns what its shell blocks printed.
async fn run(page: &Path, examples: Vec<Example>) -> String {
    let dir = DataDir::new("");
    prepare(dir.path());
    let serve = examples.iter().find_map(|example| match example {
        Example::Serve(line) => Some(line.as_str()),
        _ => None,
    });
    let serve = format!("exec {}", serve.unwrap_or("copycast serve"));
    let serve = command(dir.path(), "sh", &["-c", &serve]);
    let app = App::run(dir, serve).await;
    let dir = app.dir.path();
    let here = |code: &str| code.replace("localhost:8080", app.url.trim_start_matches("http://"));

    let mut script = String::new();
    for example in &examples {
        match example {
            Example::Serve(_) => {}
            Example::Shell(code) => script += &here(code),
            Example::Python(code) => {
                let code = format!("{CMS}\n{}\n{CMS_CHECK}", here(code));
                succeed(page, command(dir, "python3", &["-c", &code])).await;
            }
            Example::Configuration(toml) => {
                let dir = DataDir::new(toml);
                let mut serve = dir.command(&SERVE);
                serve.env("LOCAL_KEY", "made-up");
                App::run(dir, serve).await.read("/v1/models").await;
            }
            Example::McpSettings(json) => {
                let settings: Value = serde_json::from_str(json).unwrap();
                let server = &settings["mcpServers"]["copycast"];
                let program = text(&server["command"]).rsplit('/').next().unwrap();
                let arguments: Vec<_> = items(&server["args"]).iter().map(text).collect();
                crate::mcp::rank_over_stdio(command(dir, program, &arguments)).await;
            }
        }
    }
    succeed(page, command(dir, "bash", &["-euxo", "pipefail", "-c", &script])).await
}

fn examples_of(page: &Path) -> Vec<Example> {
    examples(&std::fs::read_to_string(page).unwrap()).unwrap_or_else(|code| {
        panic!(
            "{} has a block that this test cannot run. Teach it how, or put \
             `<!-- not run: the reason -->` on the line before:\n{code}",
            page.display()
        )
    })
}

fn pages_in(folder: &Path) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let paths = paths.flat_map(|path| if path.is_dir() { pages_in(&path) } else { vec![path] });
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "md")).collect()
}

#[tokio::test]
async fn the_readme_leads_to_a_ranking_by_a_trained_ranker() {
    let page = Path::new(ROOT).join("README.md");
    let printed = run(&page, examples_of(&page)).await;
    assert!(printed.contains("garden") && printed.contains("3 seeds to sow now"), "{printed}");
}

#[tokio::test]
async fn every_example_in_the_docs_works() {
    let pages = pages_in(&Path::new(ROOT).join("docs"));
    let pages = pages.iter().map(|page| (page, examples_of(page)));
    let pages: Vec<_> = pages.filter(|(_, examples)| !examples.is_empty()).collect();
    assert!(!pages.is_empty());
    let run = async |(page, examples): (&PathBuf, _)| _ = run(page, examples).await;
    stream::iter(pages).for_each_concurrent(2, run).await;
}

#[test]
fn a_block_is_run_unless_it_is_marked() {
    let marked = "<!-- not run: it needs Docker -->\n```console\nup\n```\n";
    assert_eq!(examples(marked), Ok(Vec::new()));
    let listed = format!("{marked}\n- A step:\n  ~~~sh\n  a\n  b\n  ~~~\n");
    assert_eq!(examples(&listed), Ok(vec![Example::Shell("a\nb\n".to_owned())]));
    for unmarked in ["```console\nup\n```", "    up\n", "<!-- not run: x -->\n\nText\n```\nup\n```"]
    {
        assert_eq!(examples(unmarked), Err("up\n".to_owned()));
    }
}

#[tokio::test]
#[should_panic(expected = "page.md fails")]
async fn a_refused_request_fails_its_page() {
    let refused = "id=$(curl -s localhost:8080/v1/jobs --json '{}' | jq .id)\ntrue\n";
    run(Path::new("page.md"), vec![Example::Shell(refused.to_owned())]).await;
}
