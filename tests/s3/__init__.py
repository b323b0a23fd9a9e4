"""The program against real S3 servers, behind a proxy that injects faults."""
