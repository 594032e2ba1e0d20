-- The length and checksum of each file, in the order of file_names. Earlier rows have none.
ALTER TABLE crawl_results ADD checksums TEXT NOT NULL DEFAULT '';

UPDATE store_format SET version = 2;
