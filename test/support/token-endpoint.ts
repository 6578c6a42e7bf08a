/** An OAuth 2 endpoint on loopback, which signs tokens for one client and publishes its key. */
import { generateKeyPairSync, randomBytes, sign } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';

export async function startTokenEndpoint(lifeSeconds) {
  const { publicKey, privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const keys = [{ ...publicKey.export({ format: 'jwk' }), kid: 'only', use: 'sig', alg: 'RS256' }];
  const client = { id: 'crackle', secret: `+:${randomBytes(12).toString('hex')}` };
  const endpoint = { client, issued: [], isDown: false, turnedAway: 0 };

  function signed(claims) {
    const parts = [{ alg: 'RS256', kid: 'only' }, claims];
    const body = parts.map((part) => Buffer.from(JSON.stringify(part)).toString('base64url')).join('.');
    return `${body}.${sign('sha256', Buffer.from(body), privateKey).toString('base64url')}`;
  }

  const server = createServer(async (request, response) => {
    if (request.url === '/keys') return response.end(JSON.stringify({ keys }));
    if (endpoint.isDown) {
      endpoint.turnedAway++;
      return response.writeHead(503).end();
    }
    const form = new URLSearchParams(await text(request));
    const [id, secret] = atob(request.headers.authorization.slice('Basic '.length))
      .split(':')
      .map(decodeURIComponent);
    if (id !== client.id || secret !== client.secret || form.get('grant_type') !== 'client_credentials')
      return response.writeHead(401).end('{"error": "invalid_client"}');
    const iat = Math.ceil(Date.now() / 1000);
    const token = signed({ sub: id, aud: form.get('scope'), iat, exp: iat + lifeSeconds });
    endpoint.issued.push(token);
    response.end(JSON.stringify({ access_token: token, token_type: 'Bearer', expires_in: lifeSeconds }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return Object.assign(endpoint, {
    url: `http://127.0.0.1:${server.address().port}`,
    stop: () => server.close(),
  });
}
