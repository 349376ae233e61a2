"""Records in, reports out: load, stats, studies (which build exhibits), then render."""
