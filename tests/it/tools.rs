//! Known tools' exports are read with only those choices that are the user's. All rows are made up.

use crate::exports::{fixture, outcomes, questions, read_with};

#[test]
fn each_export_gives_its_outcomes() {
    for (name, query, expected) in [
        ("sent-is-a-date.csv", "impressions_column=Audience size", "[4010/800 4000/920]"),
        (
            "mailchimp-combos.csv",
            "clicks_column=Unique Opens",
            "[4090/850 4100/1010] [4010/800 4000/920] 20400/5100",
        ),
        (
            "mailchimp-combos.csv",
            "outcome_column=Open Rate",
            "[4090/850 4100/1010] [4010/800 4000/920] 20400/5100",
        ),
        ("mailchimp-ab-blocks.csv", "outcome_column=Recipients Who Opened", "[4190/880 4200/1050]"),
        ("mailchimp-ab-blocks.csv", "clicks_column=Recipients Who Clicked:", "[4190/90 4200/130]"),
        ("hubspot-campaign-is-not-a-test.csv", "clicks_column=Clicked", "20000/400 3500/900"),
        (
            "hubspot-campaign-is-not-a-test.csv",
            "clicks_column=Clicked&package_column=Campaign",
            "[20000/400 3500/900]",
        ),
        ("hubspot-opened-clicked.csv", "outcome_column=Clicked", "[4010/85 4000/110] 9000/12"),
        ("klaviyo-one-row-per-send.csv", "clicks_column=Unique Opens", "9000/4100 9200/3900"),
        ("beehiiv-posts.csv", "clicks_column=Unique Clicks", "8000/360 8100/324"),
        ("beehiiv-posts.csv", "rate_column=Click-Through Rate", "rate=0.1 rate=0.08"),
        ("substack-email-stats.csv", "outcome_column=open_rate", "rate=0.41 rate=0.385"),
        ("substack-email-stats.csv", "rate_column=open_rate", "rate=0.41 rate=0.385"),
        ("substack-email-stats.csv", "outcome_column=views", "5000 6000"),
        ("youtube-table-data.csv", "", "10000/500 5000/200"),
        ("youtube-table-data.csv", "outcome_column=Views", "1000 500"),
        ("youtube-german-soft-hyphens.csv", "history=true", "10000/500 5000/200"),
        ("google-ads-interactions.csv", "text_column=Headline 1", "[4000/120 4000/160]"),
        ("google-ads-asset-details.csv", "history=true", "4000/120 4200/170"),
        ("microsoft-ads.csv", "", "[5000/100 5000/150] [4000/120 4000/160]"),
        ("meta-blank-link-clicks.csv", "", "[40/0 4000/60 4000/90]"),
        ("meta-spanish.csv", "", "[4000/90 4000/60] [5000/200 5000/240]"),
    ] {
        assert_eq!(outcomes(fixture(name), query), expected, "{name} {query}");
    }
}

#[test]
fn each_export_asks_only_what_it_leaves_open() {
    let opens_or_clicks = "clicks_column(Unique Opens|Unique Clicks)";
    for (name, expected) in [
        ("sent-is-a-date.csv", "impressions_column(Audience size)"),
        ("mailchimp-combos.csv", opens_or_clicks),
        ("mailchimp-ab-blocks.csv", "clicks_column(Recipients Who Opened|Recipients Who Clicked)"),
        ("hubspot-opened-clicked.csv", "clicks_column(Opened|Clicked)"),
        ("klaviyo-one-row-per-send.csv", opens_or_clicks),
        ("beehiiv-posts.csv", opens_or_clicks),
        ("substack-email-stats.csv", "outcome_column(open_rate|views)"),
        ("youtube-german-soft-hyphens.csv", "package_column()"),
        ("google-ads-interactions.csv", "text_column(Headline 1|Headline 2)"),
        ("google-ads-asset-details.csv", "package_column()"),
    ] {
        assert_eq!(questions(fixture(name), ""), expected, "{name}");
    }
    let per_open = "rate_column=Click-Through Rate&impressions_column=Delivered";
    assert_eq!(questions(fixture("beehiiv-posts.csv"), per_open), "outcome_column(Unique Clicks)");
}

#[test]
fn the_audit_names_the_tool_and_what_was_skipped() {
    let report = |name, query| read_with(fixture(name), query).unwrap().report;
    let mailchimp = report("mailchimp-combos.csv", "clicks_column=Unique Opens");
    assert_eq!((mailchimp.tool.as_deref(), mailchimp.skipped_rows.winners), (Some("Mailchimp"), 2));
    assert_eq!(mailchimp.outcome.unwrap().name, "opens");
    let klaviyo = report("klaviyo-one-row-per-send.csv", "clicks_column=Unique Clicks");
    assert_eq!((klaviyo.tool.as_deref(), klaviyo.skipped_rows.placeholders), (Some("Klaviyo"), 2));
    let youtube = report("youtube-german-soft-hyphens.csv", "history=true");
    assert_eq!((&*youtube.columns.unwrap().text, youtube.skipped_rows.totals), ("Videotitel", 1));
    assert_eq!(
        report("google-ads-asset-details.csv", "history=true").skipped_rows.not_headlines,
        2
    );
}

#[test]
fn other_layouts() {
    for (tool, file, asked, query, expected) in [
        (
            "Mailchimp",
            "Title,Subject,List,Send_Date,Successful_Deliveries,Unique_Opens,Open_Rate,Total_Opens\n\
             One,A,Club,3/23/17 15:00,1000,116,11.63,150\nTwo,B,Club,9-Mar-17,900,250,27.78%,300\nDraft,,Club,,,,,",
            "",
            "",
            "900/250 1000/116",
        ),
        (
            "Klaviyo",
            "Campaign Message ID,Campaign Message Name,Send Date,Send Time,Open Rate,Click Rate,Unique Opens,Unique Clicks,Subject\n\
             m1,One,2025-10-29,1:30 PM,0.53213,5e-05,532,1,A\nm2,Two,2025-10-29,10:30 AM,0.4,0.002,400,2,B\nm3,SMS,2025-10-30,9:00 AM,,0.1,,9,",
            "outcome_column(Open Rate|Click Rate)",
            "outcome_column=Click Rate",
            "rate=0.002 rate=0.00005",
        ),
        (
            "Klaviyo",
            "Campaign Name,Variant Name,Subject,List,Send Time,Total Recipients,Unique Opens,Successful Deliveries,Campaign ID,Winning Variant?\n\
             May,a,A,Club,2025-05-09 09:38:00,910.0,300.0,900.0,c1,True\nMay,b,B,Club,2025-05-09 09:38:00,910.0,200.0,901.0,c1,False",
            "",
            "",
            "[900/300 901/200]",
        ),
        (
            "HubSpot",
            "Email Name,Send Date (Your time zone),Campaign,Delivered,Opened,Clicked\nOne,2022-12-12 10:30:00,,900,300,9",
            "text_column(Email Name) clicks_column(Opened|Clicked)",
            "text_column=Email Name&clicks_column=Opened",
            "900/300",
        ),
        (
            "Brevo",
            "Campaign ID;Campaign Name;Sending date;Subject;Sent;Delivered;Total opens;Opens;Trackable open rate;Total clicked;Clicked\n\
             7;May;25-05-2026 09:00;A;910;900;500;300;33,3%;20;9",
            "clicks_column(Opens|Clicked)",
            "clicks_column=Clicked",
            "900/9",
        ),
        (
            "Google Ads",
            "Anzeigenbericht\n1. September 2026 - 2. September 2026\nTag,Kampagne,Anzeigentitel 1,Impr.,Klicks\n\
             2026-09-01,K,A,\"12.345\",120\n2026-09-01,K,B,\"2.000\",30\n2026-09-02,K,A,655,5\nGesamt: Konto, --, --,\"15.000\",155",
            "",
            "",
            "[13000/125 2000/30]",
        ),
        (
            "Google Ads",
            "Ad state\tAd\tHeadline 1\tCampaign\tAd group\tClicks\tImpressions\nenabled\tA\t --\tK\tG\t5\t900\nenabled\t --\tB\tK\tG\t7\t900",
            "text_column(Ad|Headline 1)",
            "text_column=Ad&text_column=Headline 1",
            "[900/5 900/7]",
        ),
        (
            "Meta Ads",
            "campaign_name,adset_name,ad_name,impressions,clicks,ctr,date_start,date_stop,age,link_clicks\n\
             K,G,A,500,9,1.8,2026-03-01,2026-03-01,18-24,4\nK,G,A,400,8,2,2026-03-01,2026-03-01,25-34,\nK,G,B,900,9,1,2026-03-01,2026-03-01,18-24,6",
            "text_column(ad_name) clicks_column(clicks|link_clicks)",
            "text_column=ad_name&clicks_column=link_clicks",
            "[900/4 900/6]",
        ),
        (
            "Meta Ads",
            "Début des rapports,Nom de la campagne,Nom de l’ensemble de publicités,Titre,Couverture,Impressions,Clics sur un lien\n\
             2026-03-01,K,G,A,800,900,5\n2026-03-01,K,G,B,800,900,7",
            "",
            "",
            "[900/5 900/7]",
        ),
        (
            "LinkedIn Campaign Manager",
            "Ad Performance Report\nReport Start: x\nStart Date (in UTC),Campaign Group Name,Campaign Name,Campaign ID,Ad Headline,Impressions,Clicks,Clicks to Landing Page\n\
             \"10/1/2026, 12:00 AM\",G,K,1,A,900,5,4\n\"9/2/2026, 12:00 AM\",G,K,1,B,900,7,4",
            "",
            "",
            "900/7 900/5",
        ),
        (
            "Taboola",
            "item_name,campaign_name,impressions,visible_impressions,clicks,ctr,vctr\nA,K,9000,900,9,0.1,1\nB,K,9000,800,4,0.04,0.5",
            "",
            "",
            "[900/9 800/4]",
        ),
        (
            "Search Console",
            "Requêtes les plus fréquentes,Clics,Impressions,CTR,Position\npalas,9,900,1%,3",
            "text_column(Requêtes les plus fréquentes) package_column()",
            "text_column=Requetes les plus frequentes&history=true",
            "900/9",
        ),
    ] {
        assert_eq!(questions(file, ""), asked, "{tool}");
        assert_eq!(outcomes(file, query), expected, "{tool}");
        assert_eq!(read_with(file, query).unwrap().report.tool.as_deref(), Some(tool));
    }
}
