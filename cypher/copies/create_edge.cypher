MATCH (a) WHERE elementId(a) = $subject
MATCH (b) WHERE elementId(b) = $object
CREATE (a)-[r:$($type)]->(b)
SET r = $properties
