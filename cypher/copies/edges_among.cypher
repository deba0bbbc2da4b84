MATCH (a)-[r]->(b)
WHERE elementId(a) IN $elements AND elementId(b) IN $elements
RETURN elementId(a) AS subject, type(r) AS type, elementId(b) AS object, properties(r) AS properties
