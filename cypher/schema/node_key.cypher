CREATE CONSTRAINT scenemem_node IF NOT EXISTS FOR (n:SceneMem) REQUIRE (n.scene, n.id) IS UNIQUE
