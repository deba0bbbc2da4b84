// Run on a cluster's leader for the bookmark that comes back.
RETURN 1 AS one
