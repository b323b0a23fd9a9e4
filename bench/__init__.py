"""The benchmark. The demo borrows its private sshd and its datasets."""
