//! Files that would be misread without a word if they were taken at face value.

use copycast::import::Choices;

use crate::exports::{assert_refused, assert_same, clean, fixture, outcomes, questions, read_with};

#[test]
fn a_percent_cell_is_read_as_it_is_shown() {
    assert_eq!(outcomes(fixture("percent-cells.xlsx"), ""), "[10000/210 10000/298]");
    let sheet = |format: &str, rates: [f64; 2]| {
        let (mut book, format) = (
            rust_xlsxwriter::Workbook::new(),
            rust_xlsxwriter::Format::new().set_num_format(format),
        );
        let sheet = book.add_worksheet();
        sheet.write_row(0, 0, ["Test", "Headline", "Impressions", "CTR"]).unwrap();
        for (row, text, rate) in [(1, "A", rates[0]), (2, "B", rates[1])] {
            sheet.write_row(row, 0, ["a", text, "10000"]).unwrap();
            sheet.write_with_format(row, 3, rate, &format).unwrap();
        }
        book.save_to_buffer().unwrap()
    };
    for file in [
        sheet("0.0%", [0.0298, 0.005]),
        sheet("0.00\"%\"", [2.98, 0.5]),
        sheet("0.00\\%", [2.98, 0.5]),
    ] {
        assert_eq!(outcomes(file, ""), "[10000/298 10000/50]");
    }
    // The same cells, after a program has dropped their format.
    let bare = "test,headline,impressions,CTR (%)\na,A,10000,0.0298\na,B,10000,0.021\n";
    assert_eq!(questions(bare, ""), "rate_unit()");
}

#[test]
fn merged_cells_summaries_and_broken_formulas() {
    let file = fixture("merged-and-untidy.xlsx");
    assert_eq!(outcomes(file.clone(), ""), "[4090/850 4100/1010] [4010/800 4000/920]");
    assert_eq!(read_with(file, "").unwrap().report.skipped_rows.totals, 1);
    assert_same(
        "an unknown label",
        clean() + "Everything,Together,30200,1809\n",
        &Choices::default(),
    );
    assert_same("German", clean() + "Gesamt: Konto,--,9,1\n", &Choices::default());
    assert_refused(fixture("error-cell.xlsx"), &["row 3", "#REF!"]);
    assert_refused(clean() + "Winter,#NAME?,100,1\n", &["row 8", "#NAME?"]);
    assert_refused(clean() + "#N/A,Hello,100,1\n", &["row 8", "#N/A"]);
}

#[test]
fn an_encoding_is_named_in_the_audit_and_can_be_chosen() {
    assert_refused(fixture("one-bad-byte.csv"), &["row 3", "UTF-8", "encoding="]);
    assert_refused([clean().as_bytes(), b"Winter,It\x92s,9,1\n"].concat(), &["row 8"]);
    assert_refused(fixture("utf16-no-bom.tsv"), &["encoding=utf-16le"]);
    assert_eq!(outcomes(fixture("utf16-no-bom.tsv"), "encoding=utf-16le"), "[4000/120 4000/160]");

    let guessed = read_with(fixture("mac-roman.csv"), "").unwrap();
    assert_eq!(guessed.report.encoding.as_deref(), Some("windows-1252"));
    let chosen = read_with(fixture("mac-roman.csv"), "encoding=macintosh").unwrap();
    assert_eq!(chosen.report.encoding.as_deref(), Some("macintosh"));
    assert_eq!(chosen.contents.packages[0].texts(), ["It’s time to sow", "One more thing…"]);
    assert_eq!(questions(fixture("mac-roman.csv"), "encoding=utf-8"), "encoding()");
    assert_eq!(questions(clean(), "encoding=klingon"), "encoding()");
}

#[test]
fn a_repeated_block_counts_once_and_a_repeated_row_twice() {
    assert_eq!(outcomes(fixture("pasted-twice.csv"), ""), "[4000/95 4000/120] [4000/90 4000/130]");
    assert_eq!(
        read_with(fixture("pasted-twice.csv"), "").unwrap().report.skipped_rows.repeated_rows,
        2
    );
    assert_same("with its header", clean().repeat(3), &Choices::default());
    let file = |rows: &str, counts: &str| {
        let rows: String = rows.chars().map(|text| format!("t,{text},{counts}\n")).collect();
        format!("test,headline,impressions,clicks\n{rows}")
    };
    for (rows, expected) in [
        ("AABB", "[200/2 200/2]"),
        ("ABA", "[200/2 100/1]"),
        ("AAAAB", "[400/4 100/1]"),
        ("ABBABB", "[100/1 200/2]"),
        ("ABCCBA", "[100/1 100/1 100/1]"),
    ] {
        assert_eq!(outcomes(file(rows, "100,1"), ""), expected, "{rows}");
    }
    // A log with a row for each reader repeats itself by chance.
    assert_eq!(outcomes(file("ABABAB", "1,0"), ""), "[3/0 3/0]");
}

#[test]
fn pythons_nan_is_blank() {
    let package = &read_with(fixture("python-nan.jsonl"), "").unwrap().contents.packages[0];
    let scores: Vec<_> = package.variants.iter().map(|v| v.columns.get("vendor_score")).collect();
    assert_eq!(scores, [Some(&0.4), None]);
    let quoted =
        r#"{"date": "2026-03-05", "title": "\"NaN\" or NaN\\", "views": 3, "x": -Infinity}"#;
    assert_eq!(read_with(quoted, "").unwrap().contents.sends[0].text, r#""NaN" or NaN\"#);
}

#[test]
fn the_outcomes_own_rate_is_no_predictor() {
    let file = "test,headline,impressions,clicks,CTR,result,vendor\na,A,3000,100,3.33%,0.0333,0.2\na,B,3000,50,1.67%,0.0167,0.1\n";
    assert_eq!(read_with(file, "").unwrap().report.columns.unwrap().scores, ["vendor"]);
}

#[test]
fn several_columns_can_name_the_test_and_make_the_text() {
    let file = fixture("google-ads-two-headlines.csv");
    let both = "text_column=Headline 1&text_column=Headline 2";
    assert_eq!(outcomes(file.clone(), both), "[4000/120 4000/240 4000/160]");
    assert_eq!(
        read_with(file, both).unwrap().contents.packages[0].texts()[1],
        "Garden tools | Lasts ten years"
    );
    let file =
        "site,story,headline,impressions,clicks\nx,1,A,9,1\nx,1,B,9,2\ny,1,A,9,3\ny,1,B,9,4\n";
    assert_eq!(outcomes(file, "package_column=site&package_column=story"), "[9/1 9/2] [9/3 9/4]");
}

#[test]
fn a_sheet_of_results_is_taken_over_a_summary() {
    let mut book = rust_xlsxwriter::Workbook::new();
    book.add_worksheet().write_row_matrix(0, 0, [["Date", "Views"], ["2026-03-05", "9"]]).unwrap();
    let posts = [["Date", "Title", "Views"], ["2026-03-05", "A", "7"]];
    book.add_worksheet().write_row_matrix(0, 0, posts).unwrap();
    assert_eq!(outcomes(book.save_to_buffer().unwrap(), ""), "7");
}

#[test]
fn dates_that_cannot_be_read_are_refused_if_they_could_split_a_campaign() {
    let file = |second: &str| {
        format!("Campaign,Date,Subject,Delivered,Opens\nK,Week 1,A,9,1\nK,{second},B,9,2\n")
    };
    assert_eq!(outcomes(file("Week 1"), ""), "[9/1 9/2]");
    assert_refused(file("Week 3"), &["row 2", "not a date", "date_column"]);
    assert_eq!(outcomes(file("Week 3"), "date_column="), "[9/1 9/2]");
}

#[test]
fn a_list_is_one_list_however_it_is_typed() {
    let file = "date,list,title,views\n2026-03-01,Café club,A,1\n2026-03-02,CAFE\u{301}\u{a0}club.,B,2\n2026-03-03,Café club 2,C,3\n";
    let sends = read_with(file, "").unwrap().contents.sends;
    assert_eq!(
        sends.iter().map(|send| &send.list).collect::<Vec<_>>(),
        ["Café club", "Café club", "Café club 2"]
    );
}

#[test]
fn a_rate_per_open_gives_no_clicks_in_an_unknown_tool_either() {
    let file = |rate: &str| {
        format!("Date,Subject,Delivered,Opens,Clicks,CTR\n2026-03-01,A,8000,3600,360,{rate}\n")
    };
    assert_eq!(outcomes(file("10%"), "rate_column=CTR"), "rate=0.1");
    assert_eq!(outcomes(file("4.5%"), "rate_column=CTR"), "8000/360");
}

#[test]
fn a_yes_or_no_names_no_test() {
    let file = "Date,Title,A/B test,Claps\n2026-03-01,A,No,1.2K\n2026-03-08,B,No,950\n";
    assert_eq!(outcomes(file, ""), "1200 950");
}

#[test]
fn dated_rows_whose_test_id_says_none_are_sends() {
    for none in ["N/A", "-", "NULL", "nan"] {
        let file = format!(
            "Test ID,Date,Subject,Delivered,Opens\n{none},2026-01-01,A,90,1\n\
             {none},2026-02-01,B,90,2\nt,2026-03-01,C,90,3\nt,2026-03-01,D,90,4\n"
        );
        assert_eq!(outcomes(file, ""), "[90/3 90/4] 90/1 90/2", "{none}");
    }
}

#[test]
fn a_quote_that_is_left_open_loses_no_rows() {
    for file in [
        "Title,Date,Views\nA,2026-03-01,5\n\"B,2026-03-02,7\nC,2026-03-03,8\n",
        "Date,Title,Views\r\n2026-03-01,A,5\r\n\"2026-03-02,B,7\r\n2026-03-03,C,8",
        "Date,Views,Title\n2026-03-01,5,A\n2026-03-02,7,\"B\n2026-03-03,8,C\n",
        "Date,Title,Views\n2026-03-01,A,5\n2026-03-02,\"B,7\n2026-03-03,\"C, too\",8\n",
    ] {
        assert_refused(file, &["row 3", "quote left open"]);
    }
    for last in
        ["\"Two\nlines\"", "\"Say \"\"hi\"\"\"\r\n", "A 5\" nail\n\n", "\"Ends in a break\n\" "]
    {
        let file = format!("Date,Views,Title\n2026-03-01,5,A\n2026-03-02,7,{last}");
        assert_eq!(outcomes(file, ""), "5 7", "{last}");
    }
}

#[test]
fn a_japanese_file_that_is_taken_for_a_mixed_one_is_told_its_encoding() {
    let text = "date,title,views\n2026-03-01,ﾃｽﾄ 春の種まきをはじめましょう。今週の庭のようす,3\n";
    let file = encoding_rs::SHIFT_JIS.encode(text).0;
    assert_eq!(questions(file.clone(), ""), "encoding(shift_jis)");
    assert_eq!(outcomes(file, "encoding=shift_jis"), "3");
}

#[test]
fn a_post_that_was_never_emailed_has_no_open_rate() {
    let file = |name: &str| format!("Date,Title,{name}\n2026-01-01,A,41%\n2026-01-02,Podcast,0\n");
    assert_eq!(outcomes(file("Open rate"), ""), "rate=0.41");
    assert_eq!(read_with(file("Open rate"), "").unwrap().report.skipped_rows.no_impressions, 1);
    assert_eq!(outcomes(file("CTR"), ""), "rate=0.41 rate=0");
}

#[test]
fn a_video_may_be_called_total() {
    let file = "Content,Date,Video title,Views\nTotal,,,12\nv1,2026-03-01,Total,5\n\
                v2,2026-03-02,Other,7\n,2026-03-02,Total,12\n";
    assert_eq!(outcomes(file, ""), "5 7");
}

#[test]
fn shortened_numbers_share_a_decimal_mark() {
    for (first, second, expected) in [
        ("1,125M", "1,2M", "1125000 1200000"),
        ("1.125M", "1.2K", "1125000 1200"),
        ("1,125K", "1.2M", "1125000 1200000"),
    ] {
        let file =
            format!("Date,Title,Views\n2026-01-01,A,\"{first}\"\n2026-01-02,B,\"{second}\"\n");
        assert_eq!(outcomes(file, ""), expected);
    }
}
