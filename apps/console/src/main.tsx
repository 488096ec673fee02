import { render } from 'preact';
import { renewSession } from './api';
import { App } from './app';
import './styles/base.css';
import './styles/layout.css';
import './styles/parts.css';
import './styles/flow.css';

const RENEW_SESSION_MS = 3_600_000;

setInterval(renewSession, RENEW_SESSION_MS);
render(<App />, document.getElementById('console') as HTMLElement);
