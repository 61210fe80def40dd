"""The text of PDF, Office, e-mail, HTML and plain files."""
