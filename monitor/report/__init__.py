"""What leaves the daemon as a file: the report, work orders and spreadsheets."""
