//! The files that belong to one result.

use crate::db::Row;

/// Cleanup removes only folders with this prefix, so that it never deletes other files that share the folder.
pub(super) const JOB_PREFIX: &str = "cr_";

/// A result's id and the names of its files.
#[derive(Clone)]
pub(crate) struct Job {
    pub id: String,
    pub names: Vec<String>,
}

impl Job {
    /// Reads the columns `job_id` and `file_names`.
    pub fn from_row(row: &Row) -> sqlx::Result<Job> {
        let names = row.text("file_names")?.split_terminator('/').map(str::to_owned).collect();
        Ok(Job { id: row.get("job_id")?, names })
    }
}
