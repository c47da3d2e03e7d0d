//! Files as people save them give the clean file's content hash, or an error that names the cause.

use std::io::Write;

use copycast::corpus::{Outcome, Package, content_hash};
use copycast::import::{self, Choices, ImportError, Imported, RateUnit, UploadOption};
use serde_json::json;

const ROWS: [(&str, &str, u64, u64); 6] = [
    ("Spring", "Café prices: what’s going on?", 12_450, 371),
    ("Spring", "Total eclipse, \"live\"; tonight", 2_450, 73),
    ("Total Rewards", "Two\nlines – for 5 €", 8_000, 1_204),
    ("Total Rewards", "=1+1 and other sums", 900, 0),
    ("Winter", "Snow is on its way", 3_100, 62),
    ("Winter", "Déjà vu for the señor", 3_300, 99),
];
const HEADER: [&str; 4] = ["test_id", "headline", "impressions", "clicks"];

fn delimited(delimiter: u8, header: &[&str], cells: impl Fn(u64, u64) -> Vec<String>) -> String {
    let mut csv = csv::WriterBuilder::new().delimiter(delimiter).from_writer(Vec::new());
    csv.write_record(header).unwrap();
    for (test, text, impressions, clicks) in ROWS {
        csv.write_record(
            [vec![test.to_owned(), text.to_owned()], cells(impressions, clicks)].concat(),
        )
        .unwrap();
    }
    String::from_utf8(csv.into_inner().unwrap()).unwrap()
}

fn plain(impressions: u64, clicks: u64) -> Vec<String> {
    vec![impressions.to_string(), clicks.to_string()]
}

pub fn clean() -> String {
    delimited(b',', &HEADER, plain)
}

fn grouped(mark: &'static str) -> impl Fn(u64, u64) -> Vec<String> {
    move |impressions, clicks| {
        let group = |n: u64| {
            if n < 1_000 { n.to_string() } else { format!("{}{mark}{:03}", n / 1_000, n % 1_000) }
        };
        vec![group(impressions), group(clicks)]
    }
}

pub fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(bytes.as_ref()).unwrap();
    gzip.finish().unwrap()
}

pub fn json_rows() -> Vec<serde_json::Value> {
    ROWS.map(|(test, text, n, clicks)| json!({"experiment": test, "title": text, "impressions": n, "clicks": clicks})).into()
}

/// With a sheet of notes first, a title, a blank row, an offset table and a total.
pub fn workbook(copies: usize) -> Vec<u8> {
    let mut book = rust_xlsxwriter::Workbook::new();
    book.add_worksheet().write(0, 0, "Notes on this export").unwrap();
    for _ in 0..copies {
        let sheet = book.add_worksheet();
        sheet
            .write(0, 0, "Headline tests, 2026")
            .unwrap()
            .write_row(2, 1, ["Test", "Headline", "Impr.", "Clicks"])
            .unwrap();
        for (row, (test, text, impressions, clicks)) in (3..).zip(ROWS) {
            sheet
                .write_row(row, 1, [test, text])
                .unwrap()
                .write_row(row, 3, [impressions as f64, clicks as f64])
                .unwrap();
        }
        sheet.write(10, 1, "Total").unwrap().write_row(10, 3, [30_200, 1_809]).unwrap();
    }
    book.save_to_buffer().unwrap()
}

pub fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/tests/fixtures/exports/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// Reads a file with the options of a query.
pub fn read_with(file: impl Into<Vec<u8>>, query: &str) -> Result<Imported, ImportError> {
    let mut choices = Choices::default();
    for (name, value) in form_urlencoded::parse(query.as_bytes()) {
        choices.set(UploadOption::named(&name).unwrap(), &value).unwrap();
    }
    import::results(file.into(), &choices)
}

/// The outcomes of each test in brackets, by key and text, and then those of the sends in order.
#[track_caller]
pub fn outcomes(file: impl Into<Vec<u8>>, query: &str) -> String {
    let contents = read_with(file, query).unwrap().contents;
    let written = |outcome: Outcome| match outcome {
        Outcome::Counts(counts) => format!("{}/{}", counts.impressions, counts.clicks),
        Outcome::Rate(rate) => format!("rate={rate}"),
        Outcome::Amount(amount) => amount.to_string(),
    };
    let test = |package: &Package| {
        format!("[{}]", package.outcomes().into_iter().map(written).collect::<Vec<_>>().join(" "))
    };
    let sends = contents.sends.iter().map(|send| written(send.outcome));
    contents.packages.iter().map(test).chain(sends).collect::<Vec<_>>().join(" ")
}

/// The options that a file is refused for, each with its likely answers.
#[track_caller]
pub fn questions(file: impl Into<Vec<u8>>, query: &str) -> String {
    match read_with(file, query) {
        Ok(_) => String::new(),
        Err(ImportError::Questions(all)) => {
            let asked = all
                .iter()
                .map(|question| format!("{}({})", question.field, question.likely.join("|")));
            asked.collect::<Vec<_>>().join(" ")
        }
        Err(other) => panic!("{other}"),
    }
}

fn read(file: impl Into<Vec<u8>>, choices: &Choices) -> Result<Imported, String> {
    import::results(file.into(), choices).map_err(|error| error.to_string())
}

#[track_caller]
pub fn assert_same(form: &str, file: impl Into<Vec<u8>>, choices: &Choices) {
    let found = read(file, choices).map(|imported| content_hash(&imported.contents.packages));
    assert_eq!(
        found,
        Ok(content_hash(&read(clean(), &Choices::default()).unwrap().contents.packages)),
        "{form}"
    );
}

#[track_caller]
pub fn assert_refused(file: impl Into<Vec<u8>>, causes: &[&str]) {
    let error = read(file, &Choices::default()).err().expect("a refusal");
    assert!(causes.iter().all(|cause| error.contains(cause)), "{error}");
}

#[test]
fn the_clean_file_is_read_as_written() {
    let packages = read(clean(), &Choices::default()).unwrap().contents.packages;
    let rows = packages.iter().flat_map(|p| {
        p.variants
            .iter()
            .map(|v| (v, v.outcome.counts().unwrap()))
            .map(|(v, counts)| (&*p.key, &*v.text, counts.impressions, counts.clicks))
    });
    let mut expected = ROWS;
    expected.sort_unstable();
    assert_eq!(rows.collect::<Vec<_>>(), expected);
    assert_ne!(
        content_hash(&packages),
        content_hash(
            &read(clean().replace("371", "372"), &Choices::default()).unwrap().contents.packages
        )
    );
}

#[test]
fn formats_and_encodings() {
    let (tabs, lines) = (
        delimited(b'\t', &HEADER, plain),
        json_rows().iter().map(|row| format!("{row}\n")).collect::<String>(),
    );
    let utf16 = |bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{tabs}").encode_utf16().flat_map(bytes).collect::<Vec<_>>()
    };
    let nested = ROWS.chunks(2).map(|pair| {
        let variants =
            pair.iter().map(|row| json!({"text": row.1, "impressions": row.2, "clicks": row.3}));
        json!({"test_id": pair[0].0, "variants": variants.collect::<Vec<_>>()})
    });
    let forms: [(&str, Vec<u8>); 15] = [
        ("semicolons", delimited(b';', &HEADER, plain).into()),
        ("tabs", tabs.clone().into()),
        ("CRLF", clean().replace('\n', "\r\n").into()),
        ("UTF-8 with a mark", format!("\u{feff}{}", clean()).into()),
        ("UTF-16LE", utf16(u16::to_le_bytes)),
        ("UTF-16BE", utf16(u16::to_be_bytes)),
        ("Windows-1252", encoding_rs::WINDOWS_1252.encode(&clean()).0.into()),
        ("gzip", gzip(clean())),
        ("JSON", json!(json_rows()).to_string().into()),
        ("JSON around a list", format!("{:#}", json!({"data": json_rows(), "next": null})).into()),
        ("JSON of packages", json!(nested.collect::<Vec<_>>()).to_string().into()),
        ("JSON Lines", lines.clone().into()),
        ("gzipped JSON Lines", gzip(lines)),
        ("xlsx", workbook(1)),
        ("gzipped xlsx", gzip(workbook(1))),
    ];
    forms.into_iter().for_each(|(form, file)| assert_same(form, file, &Choices::default()));
}

#[test]
fn one_windows_1252_character_is_read_as_such() {
    for word in ["naïve", "£5 off", "Œuvre", "«Oui»", "è vero", "½ price", "It’s", "€9", "Blåbær"]
    {
        let file = format!("test,headline,impressions,clicks\na,The {word} thing,5000,5\n");
        let imported =
            read(encoding_rs::WINDOWS_1252.encode(&file).0, &Choices::default()).unwrap();
        assert_eq!(imported.contents.packages[0].variants[0].text, format!("The {word} thing"));
    }
}

#[test]
fn titles_totals_blanks_and_dashes() {
    for delimiter in [",", ";", "\t"] {
        let table = delimited(delimiter.as_bytes()[0], &HEADER, plain);
        let row = |cells: &str| cells.replace('|', delimiter);
        for (form, file) in [
            ("title rows", format!("Ad report\n\"January 1, 2026 - May 5, 2026\"\n\n{table}")),
            ("a padded title", format!("{}\n{table}", row("Headline tests|||"))),
            (
                "totals",
                format!(
                    "{table}{}",
                    row("Total: Ads| --|30200|1809\nTotal - filtered|Total|1|1\n")
                ),
            ),
            ("a total without a name", table.replacen('\n', &row("\n||30200|1809\n"), 1)),
            ("a subtotal", format!("{table}{}", row("Winter|Total|6400|161\n"))),
            ("blank rows", table.replace("\nWinter", &row("\n\n|||\nWinter"))),
            (
                "never shown",
                format!("{table}{}", row("Winter|Paused ad| --| --\nWinter|New ad|0|--\n")),
            ),
            ("a footer", format!("{table}\nExported on 5 May\n")),
            ("a repeated header", format!("{table}{}\n", HEADER.join(delimiter))),
        ] {
            assert_same(&format!("{form} with {delimiter:?}"), file, &Choices::default());
        }
    }
}

#[test]
fn numbers_and_rates() {
    let rate = |write: fn(f64) -> String| {
        move |n: u64, clicks: u64| vec![n.to_string(), write(clicks as f64 / n as f64)]
    };
    let rated = ["test", "headline", "impressions", "CTR"];
    let dash_for_none = |n: u64, clicks: u64| {
        vec![
            n.to_string(),
            if clicks == 0 { "--".into() } else { clicks.to_string() },
            format!("{}%", clicks.min(1)),
        ]
    };
    for (form, file) in [
        ("2,450", delimited(b',', &HEADER, grouped(","))),
        ("2.450", delimited(b';', &HEADER, grouped("."))),
        ("2 450", delimited(b';', &HEADER, grouped("\u{202f}"))),
        (
            "2450.0",
            delimited(b',', &HEADER, |n, clicks| vec![format!("{n}.0"), format!("{clicks}.00")]),
        ),
        ("2.98%", delimited(b',', &rated, rate(|ctr| format!("{:.2}%", 100.0 * ctr)))),
        (
            "2,98 %",
            delimited(b';', &rated, rate(|ctr| format!("{:.2} %", 100.0 * ctr).replace('.', ","))),
        ),
        ("2.98", delimited(b',', &rated, rate(|ctr| format!("{:.2}", 100.0 * ctr)))),
        ("0.0298", delimited(b',', &rated, rate(|ctr| format!("{ctr:.4}")))),
        (
            "-- beside 0%",
            delimited(b',', &["test", "headline", "impressions", "clicks", "ctr"], dash_for_none),
        ),
    ] {
        assert_same(form, file, &Choices::default());
    }

    let either = "test,headline,impressions,ctr\na,One,10000,0.52\na,Two,10000,0.31\n";
    assert_refused(either, &["0.52", "rate_unit"]);
    let percent =
        read(either, &Choices { rate_unit: Some(RateUnit::Percent), ..Choices::default() })
            .unwrap();
    assert_eq!(percent.contents.packages[0].variants[0].outcome.counts().unwrap().clicks, 52);
}

#[test]
fn columns_are_found_by_their_usual_names_or_named() {
    for header in [
        ["Test", "HEADLINE", "Impr.", "Link clicks"],
        ["Experiment", "Title", "Impressions", "Clicks"],
        ["Campaign", "Subject", "Delivered", "Unique Opens"],
        [" Ad group ", "Headline 1", "impr", "clicks"],
    ] {
        assert_same(header[0], delimited(b',', &header, plain), &Choices::default());
    }
    let german = delimited(b';', &["Versuch", "Zeile", "Sichten", "Klicks"], plain);
    assert_refused(german.clone(), &["text_column", "\"Zeile\""]);
    let [package_column, text_column, impressions_column, clicks_column] =
        ["versuch", "Zeile", "Sichten", "Klicks"].map(|name| Some(name.to_owned()));
    assert_same(
        "named",
        german,
        &Choices {
            package_column: package_column.into_iter().collect(),
            text_column: text_column.into_iter().collect(),
            impressions_column,
            clicks_column,
            ..Choices::default()
        },
    );
}

#[test]
fn what_is_ambiguous_is_refused_until_the_user_chooses() {
    let both = delimited(
        b',',
        &["campaign", "subject", "delivered", "Unique Opens", "Unique Clicks"],
        |n, c| [plain(n, c), vec!["0".into()]].concat(),
    );
    assert_refused(both.clone(), &["\"Unique Opens\", \"Unique Clicks\"", "clicks_column"]);
    assert_same(
        "opens",
        both,
        &Choices { clicks_column: Some("unique opens".into()), ..Choices::default() },
    );

    let ads =
        delimited(b',', &["Ad group", "Headline 1", "Impr.", "Clicks", "Headline 2"], |n, c| {
            [plain(n, c), vec!["Buy".into()]].concat()
        });
    assert_refused(ads.clone(), &["several headlines", "no single one"]);
    assert_same(
        "ads",
        ads,
        &Choices { text_column: vec!["Headline 1".into()], ..Choices::default() },
    );

    assert_refused(workbook(2), &["several sheets", "Sheet3"]);
    assert_same(
        "a sheet",
        workbook(2),
        &Choices { sheet: Some("Sheet3".into()), ..Choices::default() },
    );
}

#[test]
fn ad_groups_of_different_campaigns_are_different_tests() {
    let file = "Campaign,Ad group,Headline,Impr.,Clicks\nShoes,Main,A,9,1\nShoes,Main,B,9,1\nHats,Main,A,9,1\n";
    let keys: Vec<_> = read(file, &Choices::default())
        .unwrap()
        .contents
        .packages
        .into_iter()
        .map(|p| p.key)
        .collect();
    assert_eq!(keys, ["Hats / Main", "Shoes / Main"]);
}

#[test]
fn what_is_not_one_table_is_refused_as_such() {
    assert_refused("Notes\nNothing to see\n", &["not one table"]);
    assert_refused("", &["empty"]);
    assert_refused(HEADER.join(","), &["no row"]);
    assert_refused(&gzip(clean())[..40], &["gzip"]);
    assert_refused(&workbook(1)[..900], &["xlsx"]);
}
