// One statement, so that a caption never mixes two revisions.
MATCH (a:SceneMem {scene: $scene})
WHERE a:Object OR a:Structure OR a:Room
OPTIONAL MATCH (a)-[r]->(b:SceneMem {scene: $scene})
WHERE r.family IN $families OR type(r) = 'IN_ROOM'
RETURN a.id AS id, a:Object AS is_object, a:Room AS is_room, a.category AS category,
       [a.size_x, a.size_y, a.size_z] AS size, collect([type(r), b.id]) AS edges
