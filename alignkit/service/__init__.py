"""Look-ups over HTTP: as plain JSON, and as a W3C Reconciliation Service API 0.2."""
