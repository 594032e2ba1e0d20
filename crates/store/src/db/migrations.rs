//! The schema's versions. The table `store_format` holds the number of migrations that have run.

use crate::error::Error;

pub(super) const SQLITE: &[&str] = &[
    include_str!("../../migrations/sqlite-1.sql"),
    include_str!("../../migrations/sqlite-2.sql"),
    include_str!("../../migrations/sqlite-3.sql"),
];
pub(super) const POSTGRES: &[&str] = &[
    include_str!("../../migrations/postgres-1.sql"),
    include_str!("../../migrations/postgres-2.sql"),
    include_str!("../../migrations/postgres-3.sql"),
];

/// Returns the migrations that the database `name` still needs at `version`.
pub(super) fn pending(name: &str, all: &'static [&str], version: i64) -> Result<&'static [&'static str], Error> {
    usize::try_from(version).ok().and_then(|done| all.get(done..)).ok_or_else(|| {
        Error::Misconfigured(format!(
            "{name} is in format {version}, and this hermes-crawler knows formats up to {}. Upgrade hermes-crawler",
            all.len()
        ))
    })
}
