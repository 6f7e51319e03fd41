"""New mail, over IMAP."""
