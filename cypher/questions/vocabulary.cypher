MATCH (s:SceneMemScene {name: $scene}) RETURN 'scene' AS kind, null AS category, 0 AS n, s.next_id AS id
UNION ALL
MATCH (o:Object {scene: $scene}) RETURN 'thing' AS kind, o.category AS category, count(*) AS n, min(o.id) AS id
UNION ALL
MATCH (o:Gone {scene: $scene}) RETURN 'thing' AS kind, o.category AS category, count(*) AS n, min(o.id) AS id
UNION ALL
MATCH (o:Held {scene: $scene}) RETURN 'thing' AS kind, o.category AS category, count(*) AS n, min(o.id) AS id
UNION ALL
MATCH (o:Room {scene: $scene}) RETURN 'room' AS kind, o.category AS category, count(*) AS n, min(o.id) AS id
