SHOW TRANSACTIONS YIELD transactionId, currentQuery
WHERE currentQuery ENDS WITH $tag
TERMINATE TRANSACTIONS transactionId YIELD message
RETURN message
