CREATE (n)
RETURN elementId(n) AS element
