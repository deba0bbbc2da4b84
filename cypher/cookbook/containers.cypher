// What does each container hold?
MATCH (o:Object {scene: $scene})-[:INSIDE]->(container:Object)
WITH container, o ORDER BY o.category
RETURN container.category AS container, container.id AS id, collect(o.category) AS contents ORDER BY id
