MATCH (o:Object {scene: $scene}) RETURN 'present' AS kind, o.category AS category, count(*) AS n, max(o.id) AS last
UNION ALL
MATCH (o:Gone {scene: $scene}) RETURN 'absent' AS kind, o.category AS category, count(*) AS n, max(o.id) AS last
UNION ALL
MATCH (o:Held {scene: $scene}) RETURN 'absent' AS kind, o.category AS category, count(*) AS n, max(o.id) AS last
UNION ALL
MATCH (o:Room {scene: $scene}) RETURN 'room' AS kind, o.category AS category, count(*) AS n, max(o.id) AS last
