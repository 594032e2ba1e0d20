//! The search index of site crawls: FTS5 in SQLite, and a GIN index in PostgreSQL.
//!
//! The caller splits text into terms and does the ranking, so both databases give the same answers. A stored term
//! starts with its crawl's number, so a lookup reads nothing of other crawls. A `rowid` holds the crawl's number, then
//! 24 bits for the page's position, then 12 bits for the part of the page.

use std::ops::Range;

use crate::db::sql;
use crate::error::Error;
use crate::store::Store;

const PART_BITS: u32 = 12;
const CRAWL_SHIFT: u32 = 36;

/// A part of a page in the index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct PartId {
    /// The page's position in its crawl's list.
    pub position: u64,
    /// The index of the part within the page.
    pub part: usize,
}

/// Removes ASCII punctuation, which has a meaning in both query languages.
fn stored_term(crawl: i64, term: &str) -> String {
    format!("{crawl}x{}", term.replace(|c: char| c.is_ascii() && !c.is_ascii_alphanumeric(), ""))
}

/// Returns one string for each part: its index in four digits, and then its terms.
pub(crate) fn encode_parts(crawl: i64, parts: &[Vec<String>]) -> Vec<String> {
    let encode = |(index, terms): (usize, &Vec<String>)| {
        let terms: Vec<String> = terms.iter().map(|term| stored_term(crawl, term)).collect();
        format!("{index:04}{}", terms.join(" "))
    };
    parts.iter().enumerate().take(1 << PART_BITS).map(encode).collect()
}

/// The `rowid`s of the parts of the page at `position`.
pub(crate) fn part_ids(crawl: i64, position: u64) -> Range<i64> {
    let start = (crawl << CRAWL_SHIFT) + ((position as i64) << PART_BITS);
    start..start + (1 << PART_BITS)
}

impl Store {
    /// SQL that indexes the encoded parts in the parameter `parts` at `position` of the crawl `$1`.
    pub(crate) fn index_sql(&self, parts: &str, position: &str, condition: &str) -> String {
        let terms = match self.is_sqlite() {
            true => "substr(value, 5)",
            false => "array_to_tsvector(string_to_array(substr(value, 5), ' '))",
        };
        format!(
            "INSERT INTO site_search (rowid, terms) SELECT (number << {CRAWL_SHIFT}) \
                + (({position}) << {PART_BITS}) + CAST(substr(value, 1, 4) AS bigint), {terms} \
             FROM site_crawls, unnest({parts}) AS value WHERE number = $1 AND {condition}"
        )
    }

    /// Removes up to `limit` of a crawl's parts from the index, and returns whether there were any.
    pub(crate) async fn remove_search_terms(&self, crawl: i64, limit: usize) -> Result<bool, Error> {
        const PARTS: &str = "SELECT rowid FROM site_search WHERE rowid >= $1 AND rowid < $2 LIMIT $3";
        let bind = |text: String| sql(text).integer(crawl << CRAWL_SHIFT).integer((crawl + 1) << CRAWL_SHIFT);
        // FTS5 has no `RETURNING`, so the rows are looked for first.
        if self.database.first(bind(PARTS.to_owned()).integer(1), |_| Ok(())).await?.is_none() {
            return Ok(false);
        }
        let delete = bind(format!("DELETE FROM site_search WHERE rowid IN ({PARTS})")).integer(limit as i64);
        self.database.write_transient(delete).await.map(|_| true)
    }

    /// Returns the first `limit` parts of a crawl's pages that have all of `terms`.
    pub async fn find_parts(&self, crawl: i64, terms: &[&str], limit: u32) -> Result<Vec<PartId>, Error> {
        // One row of text is much cheaper to transfer than thousands of rows. `+ 0` keeps PostgreSQL on the GIN index.
        let (matches, quote, and) = match self.is_sqlite() {
            true => ("site_search MATCH $1 ORDER BY rowid", '"', " AND "),
            false => ("terms @@ CAST($1 AS tsquery) ORDER BY rowid + 0", '\'', " & "),
        };
        let query: Vec<String> =
            terms.iter().map(|term| format!("{quote}{}{quote}", stored_term(crawl, term))).collect();
        let select = sql(format!(
            "SELECT string_agg(CAST(id AS text), ' ') AS ids \
             FROM (SELECT rowid AS id FROM site_search WHERE {matches} LIMIT $2) AS found"
        ));
        let select = select.text(&*query.join(and)).integer(i64::from(limit));
        let ids = self.database.first(select, |row| row.text("ids")).await?.unwrap_or_default();
        let ids = ids.split(' ').filter_map(|id| id.parse::<u64>().ok()).map(|id| id % (1 << CRAWL_SHIFT));
        Ok(ids.map(|id| PartId { position: id >> PART_BITS, part: id as usize % (1 << PART_BITS) }).collect())
    }
}
