//! Mutated files and replies give errors, and never panics. `FUZZ_ROUNDS` makes a run longer.

use copycast::import::{self, Choices};
use copycast::predict::answer;
use copycast::validity::audit::Funnel;
use rand::RngExt;
use rand::seq::IndexedRandom;
use serde_json::{Value, json};

use crate::exports::{clean, gzip, json_rows, workbook};
use crate::support::fake::reply;
use crate::support::made_up::{self, rng};
use crate::support::{Act, App, Fake};

const PIECES: [&str; 22] = [
    ",",
    ";",
    "\t",
    "\"",
    "\n",
    "\r",
    "\0",
    "%",
    "-",
    ".",
    "{",
    "}",
    "[",
    "é",
    "\u{feff}",
    "\\u0000",
    "Total",
    "1e308",
    "99999999999999999999",
    "0",
    "ctr",
    "null",
];

fn rounds() -> u64 {
    std::env::var("FUZZ_ROUNDS").map_or(3_000, |rounds| rounds.parse().unwrap())
}

fn mutated(seed: u64, original: &[u8]) -> Vec<u8> {
    let (mut rng, mut bytes) = (rng(seed), original.to_vec());
    for _ in 0..rng.random_range(1..6) {
        let start = rng.random_range(0..=bytes.len());
        let end = bytes.len().min(start + [0, 0, 1, 2, 5, 40].choose(&mut rng).unwrap());
        let piece = match rng.random_range(0..4) {
            0 => vec![rng.random()],
            1 => bytes[rng.random_range(0..=start)..end].to_vec(),
            _ => PIECES.choose(&mut rng).unwrap().as_bytes().to_vec(),
        };
        bytes.splice(start..end, piece);
    }
    bytes
}

/// Damage inside the archive, which a checksum would otherwise catch first.
fn mutated_workbook(seed: u64, original: &[u8]) -> Vec<u8> {
    use std::io::{Cursor, Read, Write};
    let mut archive = zip::ZipArchive::new(Cursor::new(original)).unwrap();
    let mut changed = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let (options, parts) = (
        zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored),
        archive.len(),
    );
    for index in 0..parts {
        let (mut part, mut bytes) = (archive.by_index(index).unwrap(), Vec::new());
        part.read_to_end(&mut bytes).unwrap();
        changed.start_file(part.name().unwrap(), options).unwrap();
        changed
            .write_all(&if seed as usize % parts == index { mutated(seed, &bytes) } else { bytes })
            .unwrap();
    }
    changed.finish().unwrap().into_inner()
}

#[test]
fn importers() {
    let rates = "Ad group;Headline 1;Impr.;CTR;x\na;One;2.450;2,98%;0,5\na;Two;1.000;1,00%;1\n";
    let samples =
        [clean().into(), rates.into(), json!(json_rows()).to_string().into(), gzip(clean())];
    let reddit = b"#image_id,title,number_of_upvotes,subreddit,number_of_downvotes\n1,A &amp; b,400,x,5\n1,C,300,x,9\n";
    let (news, log, book) =
        (b"N1\ta\tb\tOne\nN2\ta\tb\tTwo\n", "1\tU\tt\t\tN1-1 N2-0\n".repeat(210), workbook(1));
    let (mut read, mut refused) = (0, 0);
    for seed in 0..rounds() {
        let files = samples
            .iter()
            .map(|sample| mutated(seed, sample))
            .chain([mutated_workbook(seed, &book)]);
        let tables = files.map(|file| import::results(file, &Choices::default()));
        let corpora = [
            import::reddit::read(&mutated(seed, reddit)[..]),
            import::mind::read(
                &mutated(seed, news)[..],
                &mutated(seed, log.as_bytes())[..log.len() - 300],
            ),
        ];
        for imported in tables.chain(corpora) {
            let Ok(imported) = imported else {
                refused += 1;
                continue;
            };
            read += Funnel::of(&imported.contents.packages, 1).eligible_packages.min(1);
            for (package, variant) in imported
                .contents
                .packages
                .iter()
                .flat_map(|p| p.variants.iter().map(move |v| (p, v)))
            {
                let storable = !variant.text.is_empty()
                    && !(variant.text.clone() + &package.key).contains('\0');
                let sound = variant.outcome.counts().is_none_or(|counts| counts.checked().is_ok())
                    && variant.columns.values().all(|score| score.is_finite());
                assert!(storable && sound, "seed {seed}: {package:?}");
            }
        }
    }
    assert!(read > 100 && refused > 100, "{read} read, {refused} refused");
}

#[test]
fn answers() {
    for (sample, listed) in [
        ("```json\n{\"click_intent\": 0.5}\n```", None),
        ("<think>Hm.</think>{\"click_intent\": \"0.5\"}", None),
        ("{\"click_intents\": [0.5, 1]}", Some(2)),
    ] {
        let original = answer::read(sample, listed).unwrap();
        assert_eq!(original, [0.5, 1.0][..listed.unwrap_or(1)]);
        // Some mutations change nothing. They would pass for a reader that refuses all else.
        let replies = (0..rounds() * 10)
            .map(|seed| String::from_utf8_lossy(&mutated(seed, sample.as_bytes())).into_owned())
            .filter(|reply| reply != sample);
        let (mut same, mut other, mut refused) = (0, 0, 0);
        for reply in replies {
            let Ok(scores) = answer::read(&reply, listed) else {
                refused += 1;
                continue;
            };
            *(if scores == original { &mut same } else { &mut other }) += 1;
            assert_eq!(scores.len(), original.len(), "{reply:?}");
            let written: Vec<f64> = reply
                .split(|c: char| !c.is_ascii_digit() && !"+-.eE".contains(c))
                .filter_map(|number| number.parse().ok())
                .collect();
            let is_sound = |score: &f64| (0.0..=1.0).contains(score) && written.contains(score);
            assert!(scores.iter().all(is_sound), "{scores:?} from {reply:?}");
        }
        assert!(
            same > 10 && other > 10 && refused > 100,
            "{sample:?}: {same} read the same, {other} read otherwise, {refused} refused"
        );
    }
}

/// Replaces one value, at any depth, with one of another shape.
fn spoil(value: &mut Value, rng: &mut impl RngExt) {
    let children: Vec<&mut Value> = match value {
        Value::Object(fields) => fields.values_mut().collect(),
        Value::Array(items) => items.iter_mut().collect(),
        _ => Vec::new(),
    };
    let pick = rng.random_range(0..=children.len() * 3);
    match children.into_iter().nth(pick / 3) {
        Some(child) => spoil(child, rng),
        None => {
            *value = [
                json!(null),
                json!(-1),
                json!(u64::MAX),
                json!(1e300),
                json!("\0"),
                json!([]),
                json!({}),
                json!([[]]),
            ]
            .choose(rng)
            .unwrap()
            .clone()
        }
    }
}

#[tokio::test]
async fn replies_of_every_vendor() {
    let fake = Fake::start().await;
    fake.script(|call| {
        let mut body = reply(call, &call.answer(), "fake-1");
        spoil(&mut body, &mut rng(call.number as u64));
        Act::Raw(200, Vec::new(), body)
    });
    let app = App::with_config(&fake.config("")).await;
    let predictors = ["fake", "gemini", "anthropic"]
        .map(|name| json!({"kind": "baseline", "name": name, "model": format!("{name}/m")}));
    let job = app
        .evaluate(
            &app.dataset(made_up::csv(rounds().min(60_000) as usize / 200, 2)).await,
            json!(predictors),
        )
        .await;
    assert!(app.read(&job).await["retries"].as_u64() > Some(100));
    assert_eq!(app.get(&format!("{job}/report")).await.status, 200);
}
