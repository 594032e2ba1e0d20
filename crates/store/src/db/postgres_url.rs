//! Reads `DATABASE_URL` as libpq, asyncpg and SQLAlchemy spell it.

use secrecy::{ExposeSecret, SecretString};
use sqlx::ConnectOptions;
use sqlx::postgres::{PgConnectOptions, PgSslMode};
use url::Url;

use crate::error::Error;

/// The parameters that sqlx understands. It would log any other parameter with its value, which may be a secret.
const PARAMETERS: &[&str] = &[
    "sslmode",
    "sslrootcert",
    "sslcert",
    "sslkey",
    "host",
    "hostaddr",
    "port",
    "dbname",
    "user",
    "password",
    "application_name",
    "options",
];

pub(super) fn parse(text: &SecretString) -> Result<PgConnectOptions, Error> {
    let bad = |why: &dyn std::fmt::Display| {
        Error::Misconfigured(format!(
            "DATABASE_URL {why}. Write postgresql://user:password@host:5432/database, with any / ? # or % in the \
             password percent-encoded, or leave it unset for SQLite"
        ))
    };
    let (scheme, rest) = text.expose_secret().trim().split_once("://").ok_or_else(|| bad(&"is not a URL"))?;
    let dialect = scheme.split('+').next().unwrap_or_default().to_ascii_lowercase();
    if !matches!(dialect.as_str(), "postgres" | "postgresql") {
        return Err(bad(&"does not name PostgreSQL"));
    }
    // `user@/database?host=/run/postgresql` is how libpq names a socket, but a URL with a user must have a host.
    let rest = match rest.split_once('/') {
        Some((user, path)) if user.ends_with('@') => format!("{user}localhost/{path}"),
        _ => rest.to_owned(),
    };
    let given =
        Url::parse(&format!("postgres://{rest}")).map_err(|error| bad(&format_args!("is not a URL ({error})")))?;
    // An unescaped `/`, `?` or `#` in a password makes the rest of it look like the database, which appears in messages.
    let stray = |part: &str| part.contains('@');
    if stray(given.path()) || given.fragment().is_some() || given.query_pairs().any(|(name, _)| stray(&name)) {
        return Err(bad(&"has a misplaced @ or #"));
    }

    let mut url = given.clone();
    url.set_query(None);
    url.query_pairs_mut().append_pair("application_name", "hermes-crawler");
    let mut root_certificate = std::env::var("PGSSLROOTCERT").ok().filter(|path| !path.is_empty());
    for (name, value) in given.query_pairs() {
        let (name, value) = match (&*name, value.to_ascii_lowercase().as_str()) {
            ("ssl", "true" | "1" | "on") => ("sslmode", "require"),
            ("ssl", "false" | "0" | "off") => ("sslmode", "disable"),
            ("ssl" | "ssl-mode", _) => ("sslmode", &*value),
            (name, _) => (name, &*value),
        };
        if name == "sslrootcert" {
            root_certificate = Some(value.to_owned());
        }
        if PARAMETERS.contains(&name) {
            url.query_pairs_mut().append_pair(name, value);
        } else {
            tracing::warn!(parameter = name, "a parameter of DATABASE_URL is ignored");
        }
    }
    let options = PgConnectOptions::from_url(&url).map_err(|error| bad(&format_args!("has a bad value ({error})")))?;
    // These are libpq's rules. sqlx always trusts the system's roots, so `system` adds no certificate.
    let names_mode = url.query_pairs().any(|(name, _)| name == "sslmode");
    let options = match (root_certificate.as_deref(), options.get_ssl_mode()) {
        (Some("system"), mode) if names_mode && !matches!(mode, PgSslMode::VerifyFull) => {
            return Err(bad(&"has sslrootcert=system, which needs sslmode=verify-full"));
        }
        (Some("system"), _) => options.ssl_root_cert_from_pem(Vec::new()).ssl_mode(PgSslMode::VerifyFull),
        (Some(_), PgSslMode::Require) => options.ssl_mode(PgSslMode::VerifyCa),
        _ => options,
    };
    // PgBouncer refuses the startup parameter `extra_float_digits` by default.
    Ok(options.extra_float_digits(None).disable_statement_logging())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn url_forms_of_python_drivers_are_accepted() {
        for scheme in ["postgres", "postgresql", "postgresql+asyncpg", "postgresql+psycopg2", "PostgreSQL"] {
            let options =
                parse(&format!(" {scheme}://svc:p%40ss@db.test:6543/shared?ssl=true&pool_size=5").into()).unwrap();
            assert_eq!((options.get_host(), options.get_port(), options.get_username()), ("db.test", 6543, "svc"));
            assert_eq!(options.get_database(), Some("shared"));
            assert!(matches!(options.get_ssl_mode(), PgSslMode::Require));
        }
        let options = parse(&"postgresql://svc@/shared?host=/run/postgresql&ssl=verify-full".into()).unwrap();
        assert_eq!(options.get_socket().unwrap().to_str(), Some("/run/postgresql"));
        assert!(matches!(options.get_ssl_mode(), PgSslMode::VerifyFull));
    }

    #[test]
    fn a_bad_url_is_refused_without_its_password() {
        for url in [
            "hunter2",
            "mysql://svc:hunter2@db.test/shared",
            "postgresql://svc:hunter2@db.test:port/shared",
            "postgresql://svc:hunter2@db.test/shared?sslmode=sometimes",
            "postgresql://svc:hunter2@db.test/shared?sslmode=require&sslrootcert=system",
            "postgresql://svc:12/hunter2@db.test/shared",
            "postgresql://svc:12?hunter2@db.test/shared",
            "postgresql://svc:12#hunter2@db.test/shared",
        ] {
            let Err(Error::Misconfigured(message)) = parse(&url.into()) else { panic!("{url} was accepted") };
            assert!(message.starts_with("DATABASE_URL") && !message.contains("hunter2"), "{message}");
        }
    }
}
