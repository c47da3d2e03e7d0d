//! What real histories teach, through the command line.

use std::collections::HashSet;

use copycast::corpus::story;
use copycast::ranker::Ranker;
use copycast::validity::stats::mean;
use rand::seq::{IndexedRandom, SliceRandom};
use serde_json::Value;

use crate::real_odds::{Record, clear_pairs, gaps, log_loss, records};
use crate::support::app::stdout;
use crate::support::{App, made_up, text};

/// Trains on the sends without the built-in prior, and returns the share of pairs that it gets right.
async fn pairs_right(header: &[&str], sends: Vec<Vec<&str>>, pairs: &[[&str; 2]]) -> f64 {
    let app = App::start().await;
    let mut csv = csv::Writer::from_writer(Vec::new());
    std::iter::once(header)
        .chain(sends.iter().map(Vec::as_slice))
        .for_each(|row| csv.write_record(row).unwrap());
    app.dir.write("history.csv", csv.into_inner().unwrap());
    let said =
        stdout(app.dir.command(&["train", "history.csv", "--history", "--out", "own", "--json"]))
            .await;
    let trained: Value = serde_json::from_str(&said).unwrap();
    println!("{}\n{}", text(&trained["validity"]["summary"]), trained["patterns"]);

    // Stored by hand, so that the service can score with it.
    let file = std::fs::read(app.dir.path().join("own")).unwrap();
    let odds = *Ranker::from_bytes(&file).unwrap().calibration();
    let store = "insert into rankers (id, name, version, dataset_id, file, hash) values (gen_random_uuid(), 'own', 1, gen_random_uuid(), $1, 'own')";
    sqlx::query(store).bind(file).execute(&mut app.dir.database().await).await.unwrap();
    let gaps = gaps(&app, serde_json::json!({"kind": "ranker", "ranker": "own"}), pairs).await;
    let right = mean(gaps.iter().map(|&gap| f64::from(gap > 0.0))).unwrap();
    println!(
        "{:.1}% of {} pairs right; log loss {:.3}",
        100.0 * right,
        pairs.len(),
        log_loss(odds, &gaps)
    );
    assert!(log_loss(odds, &gaps) < 0.7);
    right
}

fn columns<'a>(records: impl IntoIterator<Item = &'a Record>, names: &[&str]) -> Vec<Vec<&'a str>> {
    records
        .into_iter()
        .map(|record| names.iter().map(|&name| record[name].as_str()).collect())
        .collect()
}

#[tokio::test]
#[ignore = "needs COPYCAST_REAL_DATA"]
async fn real_data_a_thousand_single_arms_pick_the_winners_of_real_tests() {
    let mut arms = records("upworthy-exploratory.csv");
    // A test's id begins with its time.
    arms.sort_by(|a, b| a["clickability_test_id"].cmp(&b["clickability_test_id"]));
    let mut rng = made_up::rng(1);
    let tests = arms.chunk_by(|a, b| a["clickability_test_id"] == b["clickability_test_id"]);
    let mut chosen: Vec<&Record> = tests.map(|test| test.choose(&mut rng).unwrap()).collect();
    chosen.shuffle(&mut rng);
    chosen.truncate(1_000);
    chosen.sort_by_key(|arm| &arm["clickability_test_id"]);

    let confirmatory = records("upworthy-confirmatory-pairs.csv");
    let pairs = confirmatory.iter().map(|pair| {
        let [first, second] = ["headline_1", "headline_2"].map(|name| pair[name].trim());
        if pair["higher_CTR"] == "1.0" { [first, second] } else { [second, first] }
    });
    let pairs: Vec<_> = pairs.filter(|[winner, loser]| winner != loser).collect();
    let related = columns(chosen.iter().copied(), &["headline"])
        .into_iter()
        .chain(pairs.iter().map(|pair| pair.to_vec()));
    let stories = story::by_near_copies(&related.collect::<Vec<_>>()).0;
    let (trained, of_pairs) = stories.split_at(chosen.len());
    let trained: HashSet<_> = trained.iter().collect();
    let unseen: Vec<_> = pairs
        .into_iter()
        .zip(of_pairs)
        .filter(|(_, story)| !trained.contains(story))
        .map(|pair| pair.0)
        .collect();

    let header = ["headline", "impressions", "clicks"];
    assert!(pairs_right(&header, columns(chosen, &header), &unseen).await >= 0.79);
}

#[tokio::test]
#[ignore = "needs COPYCAST_REAL_DATA"]
async fn real_data_a_thousand_buzzfeed_posts_tell_its_later_ones_apart() {
    let posts = records("audiences/buzzfeed-posts.csv");
    let (earlier, later) = posts.split_at(1_000);
    let trained: HashSet<_> =
        earlier.iter().map(|post| story::fingerprint(&post["headline"])).collect();
    let mut pairs = clear_pairs(later, "reactions");
    pairs.retain(|pair| pair.iter().all(|text| !trained.contains(&story::fingerprint(text))));
    let header = ["date", "headline", "reactions"];
    assert!(pairs_right(&header, columns(earlier, &header), &pairs).await >= 0.73);
}

#[tokio::test]
#[ignore = "needs COPYCAST_REAL_DATA"]
async fn real_data_a_history_that_says_little_about_wording_gives_cautious_odds() {
    let (posts, wordings) =
        (records("audiences/hacker-news-posts.csv"), records("audiences/hacker-news-pairs.csv"));
    let header = ["date", "headline", "points"];
    pairs_right(&header, columns(&posts[..1_000], &header), &clear_pairs(&wordings, "points"))
        .await;
}
