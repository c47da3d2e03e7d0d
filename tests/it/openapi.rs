use crate::support::App;

/// After a change to the API, `UPDATE_OPENAPI=1 cargo test openapi` writes the file again.
#[tokio::test]
async fn openapi_yaml_is_the_document_that_is_served() {
    let (app, path) = (App::start().await, concat!(env!("CARGO_MANIFEST_DIR"), "/openapi.yaml"));
    let served = app.get("/openapi.yaml").await.text();
    if std::env::var_os("UPDATE_OPENAPI").is_some() {
        std::fs::write(path, &served).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == served, "openapi.yaml is out of date");
    assert!(app.get("/docs/").await.text().contains("swagger-ui"));

    let document = app.read("/openapi.json").await;
    let gamma = &document["components"]["schemas"]["SeedStability"]["properties"]["sd"];
    assert!(gamma.to_string().contains("null"), "a metric can be undefined: {gamma}");
    assert_ne!(document["paths"]["/v1/datasets"]["post"]["requestBody"]["required"], true);
    assert_eq!(document["components"]["schemas"]["JobEvent"]["required"][0], "data");
    assert!(document["components"]["schemas"]["Form"]["required"].is_null());
    for reference in document.to_string().split("\"$ref\":\"#").skip(1) {
        let pointer = reference.split('"').next().unwrap();
        assert!(document.pointer(pointer).is_some(), "{pointer} is not defined");
    }
}
