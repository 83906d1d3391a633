"""Reading what policies logged: crewborg's SQLite and JSONL artifacts, or else a seat's log."""
