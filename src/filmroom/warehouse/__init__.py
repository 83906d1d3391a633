"""Evidence in, Parquet tables out, queried through DuckDB. It can be rebuilt from the evidence."""
