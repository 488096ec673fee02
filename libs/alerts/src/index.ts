export { send } from './channels/send';
export { testMessage } from './message';
export { Notifier } from './notifier';
