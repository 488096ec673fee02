import { Injectable, Module, type BeforeApplicationShutdown, type OnModuleInit } from '@nestjs/common';
import { openSender } from '#connectors';
import { Runtime } from '#runtime';
import { destinationRecords } from '#store';
import { Courier } from './courier';
import { Dispatcher } from './dispatcher';

/** Sends sealed batches to their receivers, at the pace that each destination allows. */
@Injectable()
class DeliveryService implements OnModuleInit, BeforeApplicationShutdown {
  private readonly dispatchers: Dispatcher[] = [];

  constructor(private readonly runtime: Runtime) {}

  async onModuleInit(): Promise<void> {
    const { runtime } = this;
    for (const store of runtime.store.routes) {
      for (const destination of store.destinations) {
        const sender = await openSender(destination, destinationRecords(store, destination, runtime.store.fileNames));
        const courier = new Courier(store, destination, sender, runtime);
        this.dispatchers.push(new Dispatcher(store, destination, courier, runtime));
      }
    }
  }

  async beforeApplicationShutdown(): Promise<void> {
    await Promise.all(this.dispatchers.map((dispatcher) => dispatcher.close()));
  }
}

@Module({ providers: [DeliveryService] })
export class DeliveryModule {}
