fn main() {
    // Queries are checked against the descriptions in `.sqlx`, so that a DATABASE_URL meant for
    // running the service does not make the build connect to it.
    if std::env::var_os("SQLX_OFFLINE").is_none() {
        println!("cargo::rustc-env=SQLX_OFFLINE=true");
    }
    println!("cargo::rerun-if-env-changed=SQLX_OFFLINE");
    println!("cargo::rerun-if-changed=migrations");
}
