MATCH (a) WHERE elementId(a) = $subject
MATCH (a)-[r:$($type)]->(b)
WHERE elementId(b) = $object AND r.family IS NOT NULL
SET r += $properties
