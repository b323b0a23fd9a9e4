"""What the tests use in place of Google Drive."""
