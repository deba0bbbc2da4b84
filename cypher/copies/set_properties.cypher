MATCH (n) WHERE elementId(n) = $element
SET n += $properties
