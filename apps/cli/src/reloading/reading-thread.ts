// The program of the thread that reads the configuration again. There it holds up no work, and tries `map` modules in
// processes of its own.

import { parentPort, workerData } from 'node:worker_threads';
import { readConfiguration, type ReadingRequest } from './reading';

void readConfiguration(workerData as ReadingRequest).then((reading) => parentPort?.postMessage(reading));
