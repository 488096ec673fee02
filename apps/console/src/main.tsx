import { render } from 'preact';
import { App } from './app';
import { followSession } from './session';
import './styles/base.css';
import './styles/layout.css';
import './styles/parts.css';
import './styles/flow.css';
import './styles/history.css';
import './styles/messages.css';

followSession();
render(<App />, document.getElementById('console') as HTMLElement);
