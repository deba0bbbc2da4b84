// What is there, and how many of each?
MATCH (o:Object {scene: $scene})
RETURN o.category AS category, count(*) AS n ORDER BY n DESC, category
