MATCH (n) WHERE elementId(n) = $element
SET n:$($label)
RETURN elementId(n) AS element
