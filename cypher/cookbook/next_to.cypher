// What is next to a $place?
MATCH (:Object {scene: $scene, category: $place})-[:CLOSE_BY]->(o:Object)
RETURN DISTINCT o.category AS category ORDER BY category
