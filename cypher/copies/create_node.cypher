CREATE (n:$($label))
RETURN elementId(n) AS element
