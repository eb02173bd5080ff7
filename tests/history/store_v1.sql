-- A store as schema 1 wrote it. Every later release must open it: never edit this file.
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE measuring (gate TEXT PRIMARY KEY);
INSERT INTO "measuring" VALUES('speed');
CREATE TABLE results (
            id INTEGER PRIMARY KEY, gate TEXT NOT NULL, origin TEXT NOT NULL, time REAL NOT NULL,
            verdict TEXT NOT NULL, reason TEXT NOT NULL, exit_code INTEGER, seconds REAL NOT NULL,
            git_commit TEXT, bytes INTEGER NOT NULL, readings TEXT NOT NULL, output TEXT NOT NULL);
INSERT INTO "results" VALUES(1,'speed','run',1767225600.0,'PASS','exit 0',0,0.1,'aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa',91,'[{"name":"home","value":80,"floor":75,"ceiling":null,"condition":900,"attempt":1}]','ok
');
INSERT INTO "results" VALUES(2,'speed','run',1767312000.0,'UNMEASURABLE','exit 3',3,0.1,'bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb',19,'[]','no browser
');
INSERT INTO "results" VALUES(3,'speed','workbench',1767312060.0,'CRASHED','timed out',NULL,0.1,NULL,11,'[]','');
CREATE TABLE totals (
            gate TEXT NOT NULL, verdict TEXT NOT NULL, count INTEGER NOT NULL,
            PRIMARY KEY (gate, verdict));
INSERT INTO "totals" VALUES('speed','PASS',1);
INSERT INTO "totals" VALUES('speed','UNMEASURABLE',1);
CREATE TABLE usage (origin TEXT PRIMARY KEY, results INTEGER NOT NULL, bytes INTEGER NOT NULL);
INSERT INTO "usage" VALUES('run',2,110);
INSERT INTO "usage" VALUES('workbench',1,11);
CREATE INDEX results_by_time ON results (time);
CREATE INDEX results_by_gate ON results (gate, time);
CREATE INDEX results_by_origin ON results (origin, time, id, gate, verdict);
CREATE TRIGGER added AFTER INSERT ON results BEGIN
            UPDATE usage SET results = results + 1, bytes = bytes + new.bytes WHERE origin = new.origin;
        END;
CREATE TRIGGER removed AFTER DELETE ON results BEGIN
            UPDATE usage SET results = results - 1, bytes = bytes - old.bytes WHERE origin = old.origin;
        END;
COMMIT;
